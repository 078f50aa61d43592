package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Erase is one command's erasure of the events whose "id", "key" or "tenant" has some value.
type Erase struct {
	// XID bounds it: what later transactions write is new, and stays.
	XID int64

	store        *Store
	field, value string
	dryRun       bool
	revision     int64
	serial       int64 // a later parcel holds a later event
}

// Erase records an erasure, after which the leader sends and parks none of its
// events that it had in memory or has yet to read. A dry run records nothing, and its steps only count.
func (s *Store) Erase(ctx context.Context, field, value string, dryRun bool) (*Erase, error) {
	e := &Erase{store: s, field: field, value: value, dryRun: dryRun}
	if dryRun {
		return e, s.tx(ctx, "read the checkpoint", func(ctx context.Context, tx pgx.Tx) error {
			return tx.QueryRow(ctx, s.sql(`SELECT serial, txid_snapshot_xmax(txid_current_snapshot()) FROM {schema}.checkpoint`)).Scan(&e.serial, &e.XID)
		})
	}
	return e, s.change(ctx, "record the erasure", func(ctx context.Context, c *Change) error {
		e.revision, e.serial = c.revise(), c.Serial
		digest := DigestOf(field, value)
		// This transaction's own id may be older than rows that were committed while it waited for the lock.
		return c.QueryRow(ctx, s.sql(`
			INSERT INTO {schema}.erasures (revision, digest, xid)
			VALUES ($1, $2, greatest(txid_current(), txid_snapshot_xmax(txid_current_snapshot()))) RETURNING xid`), e.revision, digest[:]).Scan(&e.XID)
	})
}

// erasedBelow gives, for each digest, the first transaction that its erasures don't cover. It leaves out those that end before oldest.
func (s *Store) erasedBelow(ctx context.Context, tx pgx.Tx, oldest int64) (map[Digest]int64, error) {
	rows, _ := tx.Query(ctx, s.sql(`SELECT digest, lsn::text, xid FROM {schema}.erasures WHERE xid > $1`), oldest)
	erasures, err := pgx.CollectRows(rows, scanErasure)
	below := map[Digest]int64{}
	for _, e := range erasures {
		below[e.Digest] = max(below[e.Digest], e.XID)
	}
	return below, err
}

// Deliveries deletes the events' deliveries, parcels and history, and calls done with the number
// of deliveries in each chunk. The newest go first, so that none is unblocked only to be sent.
func (e *Erase) Deliveries(ctx context.Context, done func(n int)) error {
	for upTo := e.serial; upTo > 0; {
		var parcels []int64
		var endpoints, ids []string
		err := e.store.tx(ctx, "find the deliveries", func(ctx context.Context, tx pgx.Tx) error {
			return tx.QueryRow(ctx, e.store.sql(e.findDeliveries()), e.value, upTo).Scan(&upTo, &parcels, &endpoints, &ids)
		})
		for i := 0; err == nil && i < len(parcels); i += ChunkRows {
			j := min(i+ChunkRows, len(parcels))
			if !e.dryRun {
				err = e.deleteDeliveries(ctx, parcels[i:j], endpoints[i:j], ids[i:j])
			}
			done(j - i)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findDeliveries selects the parcel at which to go on, and then the columns of some deliveries up to the parcel $2.
func (e *Erase) findDeliveries() string {
	const columns = `array_agg(parcel ORDER BY parcel DESC, endpoint), array_agg(endpoint ORDER BY parcel DESC, endpoint),
		array_agg(event_id ORDER BY parcel DESC, endpoint)`
	if e.field == "id" {
		return `SELECT 0, ` + columns + ` FROM (SELECT * FROM {schema}.deliveries WHERE event_id = $1 OFFSET 0) d WHERE parcel <= $2`
	}
	match := `tenant <> '' AND tenant = $1`
	if e.field == "key" {
		match = `key <> '' AND hashtextextended(key, 0) = hashtextextended($1, 0) AND key = $1`
	}
	// It stops at a whole parcel, which may have thousands of deliveries.
	return fmt.Sprintf(`
		WITH stretch AS MATERIALIZED (SELECT id FROM {schema}.parcels WHERE %s AND id <= $2 ORDER BY id DESC LIMIT %d),
		found AS (
			SELECT d.*, rank() OVER earlier <= 5000 AND coalesce(sum(size) OVER earlier, 0) < %d AS fits FROM stretch,
				LATERAL (SELECT parcel, endpoint, event_id, size FROM {schema}.deliveries WHERE parcel = id OFFSET 0) d
			WINDOW earlier AS (ORDER BY id DESC GROUPS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING))
		SELECT coalesce((SELECT max(parcel) FROM found WHERE NOT fits), (SELECT min(id) - 1 FROM stretch), 0), %s
		FROM found WHERE fits`, match, ChunkRows, deleteBytes, columns)
}

func (e *Erase) deleteDeliveries(ctx context.Context, parcels []int64, endpoints, ids []string) error {
	return e.store.change(ctx, "erase deliveries", func(ctx context.Context, c *Change) error {
		// Told again, the leader drops the rows that it has fetched meanwhile, and records no attempt of them.
		if _, err := c.Exec(ctx, c.sql(`UPDATE {schema}.erasures SET revision = $2 WHERE revision = $1`), e.revision, c.revise()); err != nil {
			return err
		}
		e.revision = c.Revision
		if err := c.deleteRows(ctx, parcels, endpoints); err != nil {
			return err
		}
		return c.deleteHistory(ctx, ids)
	})
}

func (c *Change) deleteHistory(ctx context.Context, ids []string) error {
	// A replay or a discard that was refused has its event's id in quotes.
	_, err := c.Exec(ctx, c.sql(`
		WITH discards AS (DELETE FROM {schema}.discards WHERE event_id = `+anyID+`),
			jobs AS (DELETE FROM {schema}.jobs WHERE state = 'failed' AND split_part(error, '"', 2) = `+anyID+`)
		DELETE FROM {schema}.attempts WHERE event_id = `+anyID), ids)
	return err
}

// History deletes these events' attempts and discards.
func (e *Erase) History(ctx context.Context, ids []string) error {
	if e.dryRun {
		return nil
	}
	return e.store.change(ctx, "erase attempts", func(ctx context.Context, c *Change) error { return c.deleteHistory(ctx, ids) })
}

// Events deletes rows of the relay's own table. The application may have locked one, so the leader is not made to wait for this.
func (e *Erase) Events(ctx context.Context, ids []string) error {
	if e.dryRun {
		return nil
	}
	// The small ones go together, and any others a few at a time. A value's size is known without reading it.
	deleted, err := read(ctx, e.store, "erase events", func(ctx context.Context, tx pgx.Tx) (pgconn.CommandTag, error) {
		return tx.Exec(ctx, e.store.sql(`DELETE FROM {schema}.events WHERE id = `+anyID+` AND pg_column_size(payload) <= $2`), ids, deleteBytes/ChunkRows)
	})
	if err != nil || deleted.RowsAffected() == int64(len(ids)) {
		return err
	}
	for some := range slices.Chunk(ids, 100) {
		if err := e.store.exec(ctx, "erase events", `DELETE FROM {schema}.events WHERE id = ANY ($1)`, some); err != nil {
			return err
		}
	}
	return nil
}

// Endpoints deletes the history of the tenant's endpoints, which may be of events that
// no table holds any longer. It returns their names, for the caller to remove them.
func (e *Erase) Endpoints(ctx context.Context) (names []string, err error) {
	var since []time.Time
	var pages int64
	err = e.store.tx(ctx, "find the tenant's endpoints", func(ctx context.Context, tx pgx.Tx) error {
		return tx.QueryRow(ctx, e.store.sql(`
			SELECT array_agg(name ORDER BY name), array_agg(created_at ORDER BY name),
				greatest(pg_relation_size($2::text), pg_relation_size($3::text)) / current_setting('block_size')::bigint
			FROM {schema}.endpoints WHERE tenant = $1`), e.value, e.store.sql("{schema}.attempts"), e.store.sql("{schema}.discards")).
			Scan(&names, &since, &pages)
	})
	// Neither table has an index by endpoint, so they are read a stretch of pages at a time. The name may once have been another tenant's.
	const stretch = 1000
	const within = ` WHERE ctid >= format('(%s,0)', $3::bigint)::tid AND ctid < format('(%s,0)', $4::bigint)::tid AND endpoint = ANY ($1) AND
		($2::timestamptz[])[array_position($1::text[], endpoint COLLATE "default")] <= `
	for page := int64(0); err == nil && !e.dryRun && len(names) > 0 && page < pages; page += stretch {
		err = e.store.change(ctx, "erase attempts", func(ctx context.Context, c *Change) error {
			_, err := c.Exec(ctx, c.sql(`WITH discards AS (DELETE FROM {schema}.discards`+within+`discarded_at)
				DELETE FROM {schema}.attempts`+within+`started_at`), names, since, page, page+stretch)
			return err
		})
	}
	return names, err
}
