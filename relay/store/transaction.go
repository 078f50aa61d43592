package store

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// begin overrides whatever the role or database sets that would break us.
// Statistics on a queue are always stale, so the planner is held to the
// indexes. And a commit that a crash can undo must never move the slot.
const begin = `BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL statement_timeout = '15s';
SET LOCAL lock_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = '20s';
SET LOCAL jit = off;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) <> '0';
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`

// beginUntimed is begin for work that may take any time. PostgreSQL 17 added transaction_timeout.
const beginUntimed = `BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL idle_in_transaction_session_timeout = '20s';
SELECT set_config(name, '0', true) FROM pg_settings WHERE name IN ('statement_timeout', 'transaction_timeout', 'lock_timeout')`

// tx runs fn in one transaction, within Timeout. doing names it in errors.
func (s *Store) tx(ctx context.Context, doing string, fn func(context.Context, pgx.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	err := pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error { return fn(ctx, tx) })
	return s.explain(doing, err)
}

// exec runs one statement in a transaction of its own.
func (s *Store) exec(ctx context.Context, doing, query string, args ...any) error {
	return s.tx(ctx, doing, func(ctx context.Context, tx pgx.Tx) error {
		_, err := tx.Exec(ctx, s.sql(query), args...)
		return err
	})
}

// read is tx for a function that has a result.
func read[T any](ctx context.Context, s *Store, doing string, fn func(context.Context, pgx.Tx) (T, error)) (result T, err error) {
	err = s.tx(ctx, doing, func(ctx context.Context, tx pgx.Tx) error {
		result, err = fn(ctx, tx)
		return err
	})
	return result, err
}

// column runs a query of one column in a transaction of its own.
func column[T any](ctx context.Context, s *Store, doing, query string, args ...any) ([]T, error) {
	return read(ctx, s, doing, func(ctx context.Context, tx pgx.Tx) ([]T, error) {
		rows, _ := tx.Query(ctx, s.sql(query), args...)
		return pgx.CollectRows(rows, pgx.RowTo[T])
	})
}

// explain adds the next step to the errors that have a likely one.
func (s *Store) explain(doing string, err error) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return fmt.Errorf("%w: %s", err, connectAdvice(err))
	}
	switch code := sqlState(err); {
	case code == "42501":
		return fmt.Errorf("%s: %w: %w", doing, err, missingGrants(s.schema, s.pool.Config().ConnConfig.User))
	case code == "57014" || code == "55P03" || errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s: %w: look for a lock on a table of schema %s, an absent synchronous standby or a broken network",
			doing, err, s.schema)
	}
	return fmt.Errorf("%s: %w", doing, err)
}

func connectAdvice(err error) string {
	switch {
	case sqlState(err) == "42704":
		return "the relay does not support that parameter: take it out of OUTBOX_DATABASE_URL"
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.As(err, new(x509.UnknownAuthorityError)):
		return "check that sslrootcert in OUTBOX_DATABASE_URL names the server's authority, and that the host is the one in its certificate"
	}
	return "check that Postgres is up and that OUTBOX_DATABASE_URL is right"
}

// sqlState is the code of an error from Postgres, or empty.
func sqlState(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

// Refused reports whether a write failed for its values, as it would again: they
// broke a rule of their type (class 22), a constraint (23) or a trigger (P0).
func Refused(err error) bool {
	code := sqlState(err)
	return strings.HasPrefix(code, "22") || strings.HasPrefix(code, "23") || strings.HasPrefix(code, "P0")
}
