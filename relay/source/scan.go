package source

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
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
func Scan(ctx context.Context, pool *pgxpool.Pool, o Outbox, horizon func(Table) int64, emit func([]Item) error) (at Server, err error) {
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

	options := pgx.TxOptions{BeginQuery: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;" + fmt.Sprintf(textFormat, "LOCAL") +
		"SET LOCAL row_security = off; SET LOCAL jit = off; SET LOCAL lock_timeout = '5s';" + fmt.Sprintf(noTimeouts, true)}
	err = pgx.BeginTxFunc(ctx, conn, options, func(tx pgx.Tx) error {
		if at, err = Inspect(ctx, tx); err != nil {
			return err
		}
		pid.Store(at.pid)
		for _, t := range o.Tables {
			if err := t.scan(ctx, tx, at.NextXID, horizon(t), emit); code(err) == "55P03" {
				return fmt.Errorf("scan %s: %w: end the transaction that has locked the table", t.Name, err)
			} else if err != nil {
				return fmt.Errorf("scan %s: %w", t.Name, err)
			}
		}
		return nil
	})
	if err != nil && ctx.Err() != nil {
		return at, fmt.Errorf("scan the table: %w", context.Cause(ctx))
	}
	return at, err
}

func (t *Table) scan(ctx context.Context, tx pgx.Tx, nextXID, horizon int64, emit func([]Item) error) error {
	var selected [fieldCount]string
	for f, name := range t.columns {
		if selected[f] = "NULL"; name != "" {
			selected[f] = quote(name)
		}
	}
	// Only row addresses are sorted, so that payloads never fill the server's temporary files.
	query := fmt.Sprintf(`
		SELECT found.* FROM (SELECT tableoid AS part, ctid AS address FROM %[1]s WHERE %[2]s <= $1 - $2::bigint ORDER BY %[3]s) wanted,
			LATERAL (SELECT %[4]s, $1 - %[2]s FROM %[1]s WHERE ctid = wanted.address AND tableoid = wanted.part OFFSET 0) found`,
		t.Name, rowAge, t.order, strings.Join(selected[:], ", "))
	// Closing rows would read all that is left of them, so an early return cancels the query instead.
	ctx, cancel := context.WithCancel(ctx)
	rows, _ := tx.Query(ctx, query, pgx.QueryResultFormats{pgx.TextFormatCode}, nextXID, horizon)
	defer rows.Close()
	defer cancel()

	var items []Item
	size := 0
	for rows.Next() {
		r := row{payloadType: rows.FieldDescriptions()[fieldPayload].DataTypeOID}
		writer, err := strconv.ParseInt(string(rows.RawValues()[fieldCount]), 10, 64)
		if err != nil {
			return err
		}
		for f, value := range rows.RawValues()[:fieldCount] {
			r.values[f] = bytes.Clone(value)
		}
		e := r.event()
		items = append(items, Item{Event: e, Writer: writer, MayRepeat: true})
		if size += e.Size(); len(items) == batchItems || size >= batchBytes {
			if err := emit(items); err != nil {
				return err
			}
			items, size = nil, 0
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return emit(items)
}
