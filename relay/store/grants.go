package store

import (
	"context"
	"errors"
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

// writtenTables are the tables that the relay changes.
var writtenTables = []string{"attempts", "checkpoint", "deliveries", "discards", "endpoints", "erasures", "heals", "leadership", "parcels"}

// GrantRelay is the SQL that lets role run the relay on a schema it does not own.
func GrantRelay(schema, role string) string {
	return grant(schema, role, `GRANT USAGE ON SCHEMA {schema} TO {role};
GRANT SELECT ON {schema}.migrations, {schema}.status TO {role};
GRANT SELECT, INSERT, DELETE ON {schema}.events TO {role};
GRANT SELECT, INSERT, UPDATE, DELETE ON {schema}.`+strings.Join(writtenTables, ", {schema}.")+` TO {role};
`)
}

func grant(schema, role, statements string) string {
	return strings.ReplaceAll(inSchema(schema, statements), "{role}", pgx.Identifier{role}.Sanitize())
}

// CheckGrants fails unless the current role may change the tables that the relay changes.
func (s *Store) CheckGrants(ctx context.Context) error {
	return s.tx(ctx, "check the role's rights", func(ctx context.Context, tx pgx.Tx) error {
		var role string
		var enough bool
		err := tx.QueryRow(ctx, `
			SELECT current_user, bool_and(has_table_privilege(format('%I.%I', $1::text, name), privilege))
			FROM unnest($2::text[]) name, unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) privilege`, s.schema, writtenTables).Scan(&role, &enough)
		if err == nil && !enough {
			err = errors.New("some are missing: run " + strings.ReplaceAll(strings.TrimSpace(GrantRelay(s.schema, role)), "\n", " "))
		}
		return err
	})
}
