package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// GrantApp is the SQL that lets role insert events and read back what
// Postgres filled in, as an ORM does, but not read what was written.
func GrantApp(schema, role string) string {
	return grant(schema, role, `GRANT USAGE ON SCHEMA {schema} TO {role};
GRANT INSERT, SELECT (id, created_at, insert_order) ON {schema}.events TO {role};
`)
}

// The tables and views that the relay only reads, and those that it changes.
var (
	readTables    = []string{"migrations", "status"}
	writtenTables = []string{"attempts", "checkpoint", "deliveries", "discards", "endpoints", "erasures", "events", "heals", "leadership", "parcels"}
)

// GrantRelay is the SQL that lets role run the relay on a schema it does not own.
func GrantRelay(schema, role string) string {
	return grant(schema, role, `GRANT USAGE ON SCHEMA {schema} TO {role};
GRANT SELECT ON {schema}.`+strings.Join(readTables, ", {schema}.")+` TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON {schema}.`+strings.Join(writtenTables, ", {schema}.")+` TO {role};
`)
}

func grant(schema, role, statements string) string {
	return strings.ReplaceAll(inSchema(schema, statements), "{role}", pgx.Identifier{role}.Sanitize())
}

// CheckGrants fails unless the current role has what GrantRelay gives.
func (s *Store) CheckGrants(ctx context.Context) error {
	return s.tx(ctx, "check the role's rights", func(ctx context.Context, tx pgx.Tx) error {
		var role string
		var enough bool
		err := tx.QueryRow(ctx, `
			SELECT current_user, bool_and(has_table_privilege(c.oid, privilege))
			FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) privilege
			WHERE nspname = $1 AND (relname = ANY ($2::name[]) OR relname = ANY ($3::name[]) AND privilege = 'SELECT')`,
			s.schema, writtenTables, readTables).Scan(&role, &enough)
		if err == nil && !enough {
			err = missingGrants(s.schema, role)
		}
		return err
	})
}

func missingGrants(schema, role string) error {
	return fmt.Errorf("role %s lacks rights on schema %s: have its owner run: %s",
		pgx.Identifier{role}.Sanitize(), schema, strings.ReplaceAll(strings.TrimSpace(GrantRelay(schema, role)), "\n", " "))
}
