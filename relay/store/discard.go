package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Discard gives up a scope's deliveries, and calls done with the number in each
// chunk. The newest go first, so that none is unblocked only to be sent.
func (r *Repair) Discard(ctx context.Context, s Scope, done func(n int)) error {
	for upTo := r.serial; ; {
		parcels, err := column[int64](ctx, r.store, "find the deliveries",
			`SELECT parcel FROM (SELECT parcel, sum(size) OVER (ORDER BY parcel DESC) - size AS bytes_before
				FROM (SELECT parcel, size `+s.scoped()+` AND parcel <= $3 ORDER BY parcel DESC LIMIT $4) chunk) d
			WHERE bytes_before < $5 ORDER BY parcel DESC`, r.Name, s.EventID, upTo, ChunkRows, deleteBytes)
		if err != nil || len(parcels) == 0 {
			return err
		}
		upTo = parcels[len(parcels)-1] - 1
		var n int
		err = r.change(ctx, "discard deliveries", anyState, func(ctx context.Context, c *Change) error {
			// A row may have been sent or revived since it was found.
			n, err = c.discard(ctx, `
				SELECT d.* FROM unnest($2::bigint[]) AS u (parcel),
					LATERAL (SELECT parcel, endpoint, event_id, state FROM {schema}.deliveries WHERE parcel = u.parcel AND endpoint = $1 OFFSET 0) d
				WHERE state = 'dead' OR NOT $3`, r.Name, parcels, s.Dead)
			if err != nil || s.Dead {
				return err // the leader holds no dead row
			}
			return c.touch(ctx, r.Name)
		})
		if err != nil {
			return err
		}
		done(n)
	}
}

// discard gives up the deliveries whose parcel, endpoint and event_id the query selects, and returns how many.
func (c *Change) discard(ctx context.Context, query string, args ...any) (int, error) {
	var parcels []int64
	var endpoints []string
	err := c.QueryRow(ctx, c.sql(`
		WITH d AS (`+query+`),
		recorded AS (
			INSERT INTO {schema}.discards (event_id, endpoint) SELECT DISTINCT event_id, endpoint FROM d
			ON CONFLICT (event_id, endpoint) DO UPDATE SET discarded_at = now())
		SELECT array_agg(parcel), array_agg(endpoint) FROM d`), args...).Scan(&parcels, &endpoints)
	if err != nil {
		return 0, err
	}
	return len(parcels), c.deleteRows(ctx, parcels, endpoints)
}

// Discarded reports whether an event's delivery is on record as given up.
func (r *Repair) Discarded(ctx context.Context, eventID string) (bool, error) {
	found, err := column[bool](ctx, r.store, "read the discards", `SELECT true FROM {schema}.discards WHERE event_id = $1 AND endpoint = $2`, eventID, r.Name)
	return len(found) > 0, err
}

// dropDeliveries deletes up to limit of an endpoint's deliveries, and records nothing. Fewer means that none is left.
func (c *Change) dropDeliveries(ctx context.Context, name string, limit int) (n int, err error) {
	// Each kind has an index of its own. Keys go from their ends, so that no row is unblocked.
	for _, kind := range []string{
		`seq IS NOT NULL ORDER BY key_hash DESC, seq DESC`,
		`state = 'pending' AND NOT blocked ORDER BY next_attempt_at`,
		`state = 'dead' ORDER BY parcel`,
	} {
		rows, _ := c.Query(ctx, c.sql(`SELECT parcel FROM {schema}.deliveries WHERE endpoint = $1 AND `+kind+` LIMIT $2`), name, limit-n)
		parcels, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		if err == nil {
			err = c.deleteOf(ctx, name, parcels)
		}
		if n += len(parcels); err != nil || n == limit {
			return n, err
		}
	}
	return n, nil
}

// deleteOf is deleteRows for one endpoint.
func (c *Change) deleteOf(ctx context.Context, name string, parcels []int64) error {
	return c.deleteRows(ctx, parcels, slices.Repeat([]string{name}, len(parcels)))
}

// deleteRows deletes deliveries and the parcels that no others need, and frees the next row of each key.
func (c *Change) deleteRows(ctx context.Context, parcels []int64, endpoints []string) error {
	if len(parcels) == 0 {
		return nil
	}
	var deletes pgx.Batch
	left := vacated{}
	c.queueDeletes(&deletes, parcels, endpoints, left)
	if err := c.SendBatch(ctx, &deletes).Close(); err != nil {
		return err
	}
	return c.unblockAfter(ctx, c.Tx, left, time.Now())
}
