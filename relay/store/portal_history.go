package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// TrailAt is Trail for one endpoint, which was created at since: its latest attempts, newest first, and no discards.
func (s *Store) TrailAt(ctx context.Context, eventID, name string, since time.Time, most int) (t Trail, err error) {
	// The concatenation holds the planner to the indexes by event.
	if t.Unfinished, err = s.unfinished(ctx, `event_id = $1 AND endpoint || '' = $2`, eventID, name); err != nil {
		return t, err
	}
	err = s.tx(ctx, "read the event's attempts", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, s.sql(`SELECT attempt, started_at, duration_ms, status_code, error, response, endpoint, 0
			FROM (SELECT * FROM {schema}.attempts WHERE event_id = $1 OFFSET 0) a
			WHERE endpoint = $2 AND started_at >= $3 ORDER BY started_at DESC, attempt DESC LIMIT $4`), eventID, name, since, most)
		t.Attempts, err = pgx.CollectRows(rows, pgx.RowToStructByPos[PastAttempt])
		return err
	})
	return t, err
}

// PeekParcels describes those of a tenant's events that wait for an endpoint, each with no more than the start of its payload.
func (s *Store) PeekParcels(ctx context.Context, tenant, name string, ids []string, payloadBytes int) (found []event.Event, err error) {
	err = s.tx(ctx, "read the events' parcels", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, s.sql(`
			SELECT u.id, p.type, p.created_at, substring(p.payload FOR $4::int)
			FROM unnest($3::text[]) u (id),
				LATERAL (SELECT parcel FROM (SELECT * FROM {schema}.deliveries WHERE event_id = u.id OFFSET 0) d WHERE endpoint = $2 LIMIT 1) d,
				LATERAL (SELECT * FROM {schema}.parcels WHERE id = d.parcel OFFSET 0) p
			WHERE p.tenant = $1`), tenant, name, ids, payloadBytes)
		found, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (e event.Event, err error) {
			err = row.Scan(&e.ID, &e.Type, (*zeronull.Timestamptz)(&e.CreatedAt), &e.Payload)
			return e, err
		})
		return err
	})
	return found, err
}
