package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// installation is what a database has of the relay's schema, as the current role finds it.
type installation struct {
	version   int
	hasSchema bool

	role, database string
	mayCreate      bool // the schema or, if that exists, objects in it
	ownsTables     bool
}

func (s *Store) installation(ctx context.Context) (installation, error) {
	return read(ctx, s, "read the schema's version", s.readInstallation)
}

// readInstallation asks the catalogs first, since they answer a role that has no rights.
func (s *Store) readInstallation(ctx context.Context, tx pgx.Tx) (in installation, err error) {
	var tables []string
	var readable bool
	err = tx.QueryRow(ctx, `
		SELECT current_user, current_database(), n.oid IS NOT NULL,
			coalesce(has_schema_privilege(n.oid, 'CREATE') AND has_schema_privilege(n.oid, 'USAGE'),
				has_database_privilege(current_database(), 'CREATE')),
			c.names, c.owned IS NOT FALSE, (c.readable AND has_schema_privilege(n.oid, 'USAGE')) IS TRUE
		FROM (SELECT) one LEFT JOIN pg_namespace n ON nspname = $1, LATERAL (
			SELECT array_agg(relname::text ORDER BY relname) AS names, bool_and(pg_has_role(relowner, 'USAGE')) AS owned,
				bool_or(relname = 'migrations' AND has_table_privilege(oid, 'SELECT')) AS readable
			FROM pg_class WHERE relnamespace = n.oid AND relname = ANY ($2::name[])) c`, s.schema, relayTables()).
		Scan(&in.role, &in.database, &in.hasSchema, &in.mayCreate, &tables, &in.ownsTables, &readable)
	switch {
	case err != nil || len(tables) == 0:
		return in, err
	case !slices.Contains(tables, "migrations") || !slices.Contains(tables, "checkpoint"):
		// Many tools have a table named migrations, and its versions say nothing of ours.
		return in, fmt.Errorf("schema %s already has %s, which the relay did not make: set OUTBOX_SCHEMA to an unused name, "+
			"and OUTBOX_TABLE if one of them is an outbox to read", s.schema, strings.Join(tables, ", "))
	case !readable:
		return in, missingGrants(s.schema, in.role)
	}
	err = tx.QueryRow(ctx, s.sql(`SELECT coalesce(max(version), 0) FROM {schema}.migrations`)).Scan(&in.version)
	return in, err
}

// checkRights fails unless the role may migrate.
func (in installation) checkRights(schema string) error {
	role := pgx.Identifier{in.role}.Sanitize()
	advice := fmt.Sprintf("have an administrator apply what `outbox-relay schema --from %d --grant-relay %s` prints", in.version, in.role)
	switch {
	case !in.ownsTables:
		return fmt.Errorf("the schema is at version %d, and role %s does not own its tables: %s", in.version, role, advice)
	case in.mayCreate:
		return nil
	case in.hasSchema:
		return fmt.Errorf("role %s can't create tables in the schema: %s, or run: GRANT USAGE, CREATE ON SCHEMA %s TO %[1]s;",
			role, advice, pgx.Identifier{schema}.Sanitize())
	}
	return fmt.Errorf("role %s can't create the schema: %s, or run: GRANT CREATE ON DATABASE %s TO %[1]s;",
		role, advice, pgx.Identifier{in.database}.Sanitize())
}
