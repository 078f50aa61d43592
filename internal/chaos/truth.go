package chaos

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

// readEvents reads the events of the named transactions, or of all if names is nil.
func readEvents(ctx context.Context, server *pgtemp.Server, names []string) ([]Event, error) {
	var body []byte
	return queryRows(ctx, server, func(row pgx.CollectableRow) (e Event, err error) {
		var eventType, payload string
		var createdAt time.Time
		var deliverAt pgtype.Timestamptz
		err = row.Scan(&e.ID, &e.Key, &eventType, &createdAt, &payload, &deliverAt, &e.Turn, &e.Inserted, &e.TurnAt, &e.Recorded, &e.TimedOut)
		// Built from the manual, and not with the relay's code.
		body = fmt.Appendf(body[:0], `{"type":%q,"timestamp":%q,"data":%s}`, eventType, createdAt.UTC().Format(time.RFC3339Nano), payload)
		e.Body, e.DeliverAt = digest(body), deliverAt.Time
		return e, err
	}, `
		SELECT e.id, coalesce(e.key, ''), e.type, e.created_at, e.payload::text, e.deliver_at, c.turn, e.insert_order, c.turn_at,
			a.recorded IS TRUE, a.timed_out IS TRUE
		FROM outbox.events e
		JOIN commits c ON c.tx = split_part(e.id, '-', 1)
		LEFT JOIN (
			SELECT event_id, bool_or(status_code = 200) AS recorded, bool_or(status_code IS NULL AND duration_ms >= $2) AS timed_out
			FROM outbox.attempts WHERE $1::text[] IS NULL OR event_id >= (SELECT min(tx) FROM unnest($1) tx) GROUP BY event_id
		) a ON a.event_id = e.id
		WHERE $1::text[] IS NULL OR c.tx = ANY ($1)`, names, requestTimeout.Milliseconds())
}

// readErased reads the events that the old primary committed and the new one lacks.
func readErased(ctx context.Context, old, promoted *pgtemp.Server) ([]Event, error) {
	kept, err := queryRows(ctx, promoted, pgx.RowTo[string], `SELECT tx FROM commits`)
	if err != nil {
		return nil, err
	}
	erased, err := queryRows(ctx, old, pgx.RowTo[string], `SELECT tx FROM commits EXCEPT SELECT unnest($1::text[])`, kept)
	if err != nil || len(erased) == 0 {
		return nil, err
	}
	return readEvents(ctx, old, erased)
}

func readHeals(ctx context.Context, server *pgtemp.Server) ([]Span, error) {
	return queryRows(ctx, server, pgx.RowToStructByPos[Span], `SELECT started_at, coalesce(finished_at, now()) FROM outbox.heals`)
}
