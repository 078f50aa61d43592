package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Dead reads a chunk of dead deliveries, of one event or of all, in the order
// of their parcels. Only those that died of a filter have more than a Problem in their Event.
func (r *Repair) Dead(ctx context.Context, eventID string, after int64) (dead []Delivery, err error) {
	err = r.store.tx(ctx, "read the dead deliveries", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, r.store.sql(`
			WITH chunk AS (
				SELECT parcel, event_id, coalesce(last_cause, '') AS cause, CASE WHEN last_cause = $6 THEN size ELSE 0 END AS size
				`+Scope{Dead: true, EventID: eventID}.scoped()+` AND parcel > $3 AND parcel <= $4 ORDER BY parcel LIMIT $5)
			SELECT parcel, event_id, cause, (SELECT problem FROM {schema}.parcels WHERE id = parcel),
				p.created_at, p.deliver_at, coalesce(p.type, ''), coalesce(p.key, ''), coalesce(p.tenant, ''), p.headers, p.payload
			FROM (SELECT *, sum(size) OVER (ORDER BY parcel) - size AS bytes_before FROM chunk) d
				LEFT JOIN LATERAL (SELECT * FROM {schema}.parcels WHERE id = parcel AND cause = $6 OFFSET 0) p ON true
			WHERE bytes_before < $7 ORDER BY parcel`), r.Name, eventID, after, r.serial, ChunkRows, CauseFilter, ChunkBytes)
		dead, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (Delivery, error) {
			e := &event.Event{}
			d := Delivery{Event: e, Endpoint: r.Name, Dead: true}
			var createdAt, deliverAt pgtype.Timestamptz
			err := row.Scan(&d.Parcel, &e.ID, &d.LastCause, &e.Problem, &createdAt, &deliverAt, &e.Type, &e.Key, &e.Tenant, &e.Headers, &e.Payload)
			e.CreatedAt, e.DeliverAt = createdAt.Time, deliverAt.Time
			return d, err
		})
		return err
	})
	return dead, err
}

// Revival says, by their parcels, what is to become of dead deliveries.
type Revival struct {
	Revive []int64
	Drop   []int64 // their filter now leaves them out
}

// pendingAgain gives the dead row d a fresh schedule from $3 on, or from its event's own time.
const pendingAgain = `state = 'pending', dead_since = NULL, failures = 0, last_seq = NULL,
	next_attempt_at = greatest($3, (SELECT deliver_at FROM {schema}.parcels WHERE id = d.parcel)),
	last_error = CASE WHEN last_cause IN ('disabled', 'filter') THEN NULL ELSE last_error END,
	last_cause = nullif(nullif(last_cause, 'disabled'), 'filter')`

// stillDead picks those of the parcels $2 at the endpoint $1 that are dead.
const stillDead = `FROM (SELECT $1::text AS endpoint, unnest($2::bigint[]) AS parcel) u, ` + rowByID + ` WHERE found.state = 'dead'`

// Revive applies a revival to the rows that are still dead, and returns how many it made pending.
func (r *Repair) Revive(ctx context.Context, v Revival) (revived int64, err error) {
	err = r.change(ctx, "revive deliveries", notDisabled, func(ctx context.Context, c *Change) error {
		tag, err := c.Exec(ctx, c.sql(`UPDATE {schema}.deliveries d SET key_hash = NULL, `+pendingAgain+`
			WHERE ctid = ANY (ARRAY(SELECT found.ctid `+stillDead+`))`), r.Name, v.Revive, r.Began)
		if revived = tag.RowsAffected(); err != nil {
			return err
		}
		c.wakeLeader()
		rows, _ := c.Query(ctx, c.sql(`SELECT parcel `+stillDead), r.Name, v.Drop)
		dropped, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		if err != nil {
			return err
		}
		return c.deleteOf(ctx, r.Name, dropped)
	})
	return revived, err
}
