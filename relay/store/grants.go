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

// relayRights are the least that the relay needs. It inserts operator events, and retention deletes.
var relayRights = []struct {
	privileges string
	tables     []string
}{
	{"SELECT", []string{"migrations", "status"}},
	{"SELECT, INSERT, DELETE", []string{"events"}},
	{"SELECT, INSERT, UPDATE, DELETE", []string{"activity", "attempts", "checkpoint", "deliveries", "discards", "endpoints", "erasures", "heals", "jobs", "leadership", "parcels", "portal_usage"}},
}

func relayTables() (tables []string) {
	for _, r := range relayRights {
		tables = append(tables, r.tables...)
	}
	return tables
}

// GrantRelay is the SQL that lets role run the relay on a schema it does not own.
func GrantRelay(schema, role string) string {
	var b strings.Builder
	b.WriteString("GRANT USAGE ON SCHEMA {schema} TO {role};\n")
	for _, r := range relayRights {
		fmt.Fprintf(&b, "GRANT %s ON {schema}.%s TO {role};\n", r.privileges, strings.Join(r.tables, ", {schema}."))
	}
	return grant(schema, role, b.String())
}

func grant(schema, role, statements string) string {
	return strings.ReplaceAll(inSchema(schema, statements), "{role}", pgx.Identifier{role}.Sanitize())
}

// CheckGrants fails unless the current role has what GrantRelay gives.
func (s *Store) CheckGrants(ctx context.Context) error {
	return s.tx(ctx, "check the role's rights", func(ctx context.Context, tx pgx.Tx) error {
		for _, r := range relayRights {
			var role string
			var enough bool
			err := tx.QueryRow(ctx, `
				SELECT current_user, bool_and(has_table_privilege(c.oid, privilege))
				FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, unnest(string_to_array($3, ', ')) privilege
				WHERE nspname = $1 AND relname = ANY ($2::name[])`, s.schema, r.tables, r.privileges).Scan(&role, &enough)
			if err != nil {
				return err
			}
			if !enough {
				return missingGrants(s.schema, role)
			}
		}
		return nil
	})
}

func missingGrants(schema, role string) error {
	return fmt.Errorf("role %s lacks rights on schema %s: have its owner run: %s",
		pgx.Identifier{role}.Sanitize(), schema, strings.ReplaceAll(strings.TrimSpace(GrantRelay(schema, role)), "\n", " "))
}
