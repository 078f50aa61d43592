package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/outbox-relay/outbox-relay/sql"
)

// LatestVersion is the schema version that this binary needs. It also runs on later ones.
func LatestVersion() int { return len(sql.Migrations) }

const createSchema = "CREATE SCHEMA IF NOT EXISTS {schema};\n\n"

const createMigrations = `CREATE TABLE {schema}.migrations (
    version    integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);

`

// Script is the SQL that takes a schema from version from, or from nothing
// when that is 0, to the latest. It neither begins nor ends a transaction.
func Script(schema string, from int) string {
	if from == 0 {
		return inSchema(schema, createSchema+migrationsAfter(0))
	}
	return inSchema(schema, migrationsAfter(from))
}

func migrationsAfter(from int) string {
	var b strings.Builder
	if from == 0 {
		b.WriteString(createMigrations)
	}
	for version := from + 1; version <= LatestVersion(); version++ {
		fmt.Fprintf(&b, "%s\nINSERT INTO {schema}.migrations (version) VALUES (%d);\n", sql.Migrations[version-1], version)
	}
	return b.String()
}

// Version is the schema's version, or 0 where it has not been created.
func (s *Store) Version(ctx context.Context) (int, error) {
	in, err := s.installation(ctx)
	return in.version, err
}

// RequireLatest fails unless the schema is there and new enough.
func (s *Store) RequireLatest(ctx context.Context) error {
	version, err := s.Version(ctx)
	switch {
	case err != nil || version >= LatestVersion():
		return err
	case version == 0:
		return fmt.Errorf("this database has no relay in schema %s: check OUTBOX_DATABASE_URL and OUTBOX_SCHEMA, "+
			"or run `outbox-relay migrate`, or apply what `outbox-relay schema` prints", s.schema)
	}
	return fmt.Errorf("schema %s is at version %d but this relay needs %d: run `outbox-relay migrate`, or apply what `outbox-relay schema --from %d` prints",
		s.schema, version, LatestVersion(), version)
}

// CheckMigration fails if the role lacks a right that Migrate would need.
func (s *Store) CheckMigration(ctx context.Context) error {
	in, err := s.installation(ctx)
	if err != nil || in.version >= LatestVersion() {
		return err
	}
	return in.checkRights(s.schema)
}

// Migrate brings the schema up to date, all or nothing, and returns the version it found.
func (s *Store) Migrate(ctx context.Context) (from int, err error) {
	if from, err = s.Version(ctx); err != nil || from >= LatestVersion() {
		return from, err
	}
	err = s.Alter(ctx, func(tx pgx.Tx) error {
		in, err := s.readInstallation(ctx, tx)
		if from = in.version; err != nil || from >= LatestVersion() {
			return err
		}
		if err := in.checkRights(s.schema); err != nil {
			return err
		}
		script := migrationsAfter(from)
		if !in.hasSchema {
			// Even IF NOT EXISTS needs a right on the database that the schema's owner may lack.
			script = createSchema + script
		}
		_, err = tx.Exec(ctx, s.sql(script))
		return err
	})
	if err != nil {
		return from, fmt.Errorf("migrate schema %s: %w", s.schema, err)
	}
	return from, nil
}

// Alter runs DDL in one transaction, one relay or command at a time. It gives
// up on a table's lock soon, since the application's writes queue behind it.
func (s *Store) Alter(ctx context.Context, fn func(pgx.Tx) error) error {
	err := pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: beginUntimed}, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, fmt.Sprintf(`SET LOCAL lock_timeout = '30s'; SELECT pg_advisory_xact_lock(%d); SET LOCAL lock_timeout = '2s'`,
			lockKey("migrate", s.schema)))
		if err != nil {
			return err
		}
		return fn(tx)
	})
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == "55P03" {
		// Without the advice that fn gave, which is about rights.
		return fmt.Errorf("%w: another transaction holds a lock that this change needs, and nothing was changed: try again once it has ended", pgErr)
	}
	return err
}
