package source

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// rowAge is how many transactions ago a row was written, given the next
// transaction id as $1. A row's xmin has only the low 32 bits, so a row from
// over four billion transactions ago may look recent; it is then merely looked up.
const rowAge = "(($1::bigint - xmin::text::bigint) & 4294967295)"

// Scan passes on the rows that each table has at or past its horizon, in the
// order of insertion. It returns the server's state as of its one snapshot.
func Scan(ctx context.Context, pool *pgxpool.Pool, o Outbox, horizon func(Table) int64, emit func([]Item) error) (Server, error) {
	selection := func(t Table) Selection { return Selection{FromXID: horizon(t)} }
	at, err := scanTables(ctx, pool, o.Tables, selection, func(items []Item, _ int64) error { return emit(items) })
	if err == nil && at.InRecovery {
		// A new connection need not lead where the others did, and a standby may lack rows that the stream will not show.
		err = fmt.Errorf("scan the table: %w", errStandby)
	}
	return at, err
}

// Read passes on a table's selected rows in the order of insertion, each batch with the number that there are in all.
func Read(ctx context.Context, pool *pgxpool.Pool, t Table, s Selection, emit func(items []Item, total int64) error) error {
	_, err := scanTables(ctx, pool, []Table{t}, func(Table) Selection { return s }, emit)
	return err
}

func scanTables(ctx context.Context, pool *pgxpool.Pool, tables []Table, selection func(Table) Selection, emit func([]Item, int64) error) (at Server, err error) {
	// No timeout suits a scan, so it gets a connection of its own, whose silence is watched.
	cfg := pool.Config().ConnConfig
	input := timeReads(&cfg.Config)
	conn, err := pgx.ConnectConfig(ctx, cfg)
	if err != nil {
		return at, fmt.Errorf("connect to scan the table: %w", err)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer conn.Close(ctx)
	var pid atomic.Int32
	go func() { fail(input.watch(ctx, pool, &pid)) }()

	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: beginScan(tables)}, func(tx pgx.Tx) error {
		if at, err = Inspect(ctx, tx); err != nil {
			return err
		}
		pid.Store(at.pid)
		for _, t := range tables {
			if err := t.scan(ctx, tx, at.NextXID, selection(t), emit); err != nil {
				return fmt.Errorf("scan %s: %w", t.Name, err)
			}
		}
		return nil
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return at, fmt.Errorf("scan the table: %w", context.Cause(ctx))
	case code(err) == "55P03":
		return at, fmt.Errorf("scan the outbox: %w: end the transaction that has locked the table", err)
	}
	return at, err
}

// beginScan locks the tables before its first query takes the snapshot. One
// that ALTER TABLE rewrote after that would look empty.
func beginScan(tables []Table) string {
	var locks strings.Builder
	for _, t := range tables {
		fmt.Fprintf(&locks, "LOCK %s IN ACCESS SHARE MODE;", t.Name)
	}
	return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;" + fmt.Sprintf(textFormat, "LOCAL") +
		"SET LOCAL row_security = off; SET LOCAL jit = off; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '5s';" +
		locks.String() + fmt.Sprintf(noTimeouts, true)
}

// selected spells each field for a query.
func (t *Table) selected(idOnly bool) (selected [fieldCount]string) {
	for f, name := range t.columns {
		if selected[f] = "NULL"; name != "" && (!idOnly || field(f) == fieldID) {
			selected[f] = quote(name)
		}
	}
	return selected
}

func (t *Table) scan(ctx context.Context, tx pgx.Tx, nextXID int64, s Selection, emit func([]Item, int64) error) error {
	selected := t.selected(s.IDsOnly)
	where, args := t.Where(s, nextXID, s.FromXID)
	// Only row addresses are sorted, so that payloads never fill the server's temporary files.
	query := fmt.Sprintf(`
		SELECT found.*, wanted.total FROM (
				SELECT tableoid AS part, ctid AS address, count(*) OVER () AS total FROM %[1]s
				WHERE %[2]s <= $1 - $2::bigint AND %[5]s ORDER BY %[3]s) wanted,
			LATERAL (SELECT %[4]s, $1 - %[2]s FROM %[1]s WHERE ctid = wanted.address AND tableoid = wanted.part OFFSET 0) found`,
		t.Name, rowAge, t.order, strings.Join(selected[:], ", "), where)
	// Closing rows would read all that is left of them, so an early return cancels the query instead.
	ctx, cancel := context.WithCancel(ctx)
	rows, _ := tx.Query(ctx, query, append([]any{pgx.QueryResultFormats{pgx.TextFormatCode}}, args...)...)
	defer rows.Close()
	defer cancel()

	var items []Item
	var writer, total int64
	targets := append(make([]any, fieldCount), &writer, &total)
	size := 0
	for rows.Next() {
		r := row{payloadType: rows.FieldDescriptions()[fieldPayload].DataTypeOID}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		copy(r.values[:], rows.RawValues())
		e := r.event()
		items = append(items, Item{Event: e, Writer: writer, Adopted: t.Adopted, MayRepeat: true})
		if size += e.Size(); len(items) == batchItems || size >= batchBytes {
			if err := emit(items, total); err != nil {
				return err
			}
			items, size = nil, 0
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return emit(items, total)
}
