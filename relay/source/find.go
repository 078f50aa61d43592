package source

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Find reads the last row with this id. The item's Event is nil if there is none, and has only the
// first payloadBytes of its payload, whose size is returned. With 0, Postgres does not read the payload either.
// Where the payload is cut, the event's Problem means nothing.
func (t *Table) Find(ctx context.Context, pool *pgxpool.Pool, id string, payloadBytes int) (found Item, size int, err error) {
	selected := t.selected(false)
	payload, payloadType := "convert_to("+selected[fieldPayload]+"::text, 'UTF8')", t.types[fieldPayload]
	if payloadType == pgtype.ByteaOID {
		payload, payloadType = selected[fieldPayload], pgtype.TextOID // it arrives as it is, and not in hex
	}
	if payloadBytes == 0 {
		payload = "NULL::bytea"
	}
	selected[fieldPayload] = `" start"`
	formats := make(pgx.QueryResultFormats, fieldCount+2) // text, as in the stream
	formats[fieldPayload] = pgx.BinaryFormatCode

	err = t.look(ctx, pool, func(tx pgx.Tx) error {
		snapshot, err := TakeSnapshot(ctx, tx)
		if err != nil {
			return err
		}
		where, args := t.Where(Selection{ID: id}, snapshot.next)
		rows, _ := tx.Query(ctx, fmt.Sprintf(`
			SELECT %s, $1 - %s, " size" FROM %s, LATERAL (
				SELECT substring(bytes FOR %d), coalesce(length(bytes), 0) FROM (SELECT %s OFFSET 0) whole (bytes) OFFSET 0) " payload" (" start", " size")
			WHERE %s ORDER BY %s`, strings.Join(selected[:], ", "), rowAge, t.Name, payloadBytes, payload, where, t.order),
			append([]any{formats}, args...)...)
		_, err = pgx.ForEachRow(rows, append(make([]any, fieldCount), &found.Writer, &size), func() error {
			r := row{payloadType: payloadType}
			copy(r.values[:], rows.RawValues())
			found.Event, found.Adopted = r.event(), t.Adopted
			return nil
		})
		return err
	})
	return found, size, err
}
