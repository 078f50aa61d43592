package outbox

import (
	"cmp"
	"context"
	"database/sql"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Emit inserts the events into outbox.events with one statement, and returns
// their ids. Both keep the order given.
//
// An event that Postgres refuses fails the whole transaction, so a change
// can't commit without its event. The error wraps the driver's.
func Emit(ctx context.Context, tx pgx.Tx, events ...Event) (ids []string, err error) {
	return Schema("").Emit(ctx, tx, events...)
}

// EmitSQL is Emit for database/sql, with any Postgres driver.
func EmitSQL(ctx context.Context, tx *sql.Tx, events ...Event) (ids []string, err error) {
	return Schema("").EmitSQL(ctx, tx, events...)
}

// Schema is the value of the relay's OUTBOX_SCHEMA. Empty means "outbox".
type Schema string

// Emit is the package's Emit, into this schema.
func (s Schema) Emit(ctx context.Context, tx pgx.Tx, events ...Event) (ids []string, err error) {
	return s.emit(events, func(query string, args []any) error {
		_, err := tx.Exec(ctx, query, args...)
		return err
	})
}

// EmitSQL is the package's EmitSQL, into this schema.
func (s Schema) EmitSQL(ctx context.Context, tx *sql.Tx, events ...Event) (ids []string, err error) {
	return s.emit(events, func(query string, args []any) error {
		_, err := tx.ExecContext(ctx, query, args...)
		return err
	})
}

func (s Schema) emit(events []Event, exec func(query string, args []any) error) ([]string, error) {
	if len(events) == 0 {
		return nil, nil
	}
	// The relay reads its variable the same way.
	schema := cmp.Or(strings.ToLower(strings.TrimSpace(string(s))), "outbox")
	table := pgx.Identifier{schema, "events"}.Sanitize()
	ids, args := columns(events)
	if err := exec("INSERT INTO "+table+insertRows, args); err != nil {
		return nil, explain(err, table, events, ids)
	}
	return ids, nil
}
