package harness

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// Exec runs SQL, which may be several statements if it has no arguments.
func (w *World) Exec(sql string, args ...any) {
	w.T.Helper()
	_, err := w.DB.Exec(Context(w.T), sql, args...)
	require.NoError(w.T, err, sql)
}

// Value runs a query of one row and one column.
func Value[T any](w *World, sql string, args ...any) (value T) {
	w.T.Helper()
	require.NoError(w.T, w.DB.QueryRow(Context(w.T), sql, args...).Scan(&value), sql)
	return value
}

// Values runs a query of one column.
func Values[T any](w *World, sql string, args ...any) []T {
	w.T.Helper()
	rows, _ := w.DB.Query(Context(w.T), sql, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	require.NoError(w.T, err, sql)
	return values
}

// Until waits for a query to give true. No row, or null, is false.
func (w *World) Until(sql string, args ...any) {
	w.T.Helper()
	Eventually(w.T, sql, func() bool { return Value[bool](w, "SELECT ("+sql+") IS TRUE", args...) })
}

// Begin opens a transaction that is rolled back at the end of the test, unless it was committed.
func (w *World) Begin() pgx.Tx {
	w.T.Helper()
	tx, err := w.DB.Begin(Context(w.T))
	require.NoError(w.T, err)
	w.T.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	return tx
}

// Insert commits one event for each id, in one transaction and in this order. key may be empty.
func (w *World) Insert(key string, ids ...string) {
	w.T.Helper()
	w.Exec(`INSERT INTO outbox.events (id, type, key, payload) SELECT id, 'test', $1, '{}' FROM unnest($2::text[]) id`, key, ids)
}

// InsertMany commits n events without keys, whose ids are prefix1, prefix2 and so on.
func (w *World) InsertMany(prefix string, n int) {
	w.T.Helper()
	w.Exec(`INSERT INTO outbox.events (id, type, payload) SELECT $1::text || i, 'test', '{}' FROM generate_series(1, $2::int) i`, prefix, n)
}

// WAL is the end of the WAL that has been flushed.
func (w *World) WAL() string {
	w.T.Helper()
	return Value[string](w, `SELECT pg_current_wal_flush_lsn()::text`)
}

// Slot selects the relay's row of pg_replication_slots, after SELECT and its columns.
const Slot = ` FROM pg_replication_slots WHERE database = current_database() AND starts_with(slot_name, 'outbox_relay_')`

// Settle waits until the slot has passed all that is committed. Each event has
// then been sent or parked, so one that has not arrived is not merely late.
func (w *World) Settle() {
	w.T.Helper()
	w.Until(`SELECT bool_and(confirmed_flush_lsn >= $1::text::pg_lsn)`+Slot, w.WAL())
}

// Quiesce is Settle, and then waits until no delivery is pending.
func (w *World) Quiesce() {
	w.T.Helper()
	w.Settle()
	w.Until(`SELECT pending = 0 FROM outbox.status`)
}
