package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Cursor is a place in an endpoint's due rows. Fetching from it skips the index
// entries of finished rows, which stay until the next vacuum. Zero is the start.
type Cursor struct {
	At     time.Time
	Parcel int64
}

// Fetch asks for an endpoint's due rows.
type Fetch struct {
	Endpoint string
	Now      time.Time
	After    Cursor
	Held     []int64 // parcels to leave out, because the caller has them
	Rows     int
	Bytes    int // only the last row may pass this
	// FollowerBytes bounds the rows that wait behind a due row of the same key.
	FollowerBytes int
}

// Run is a due delivery and some of those that wait behind it.
type Run struct {
	Deliveries []Delivery
	Whole      bool // the key has no other rows
}

// withParcels selects what scanDelivery reads, from the rows d.
const withParcels = `SELECT d.parcel, d.endpoint, d.event_id, coalesce(d.key_hash, 0), coalesce(d.seq, 0),
		d.attempts, d.failures, d.next_attempt_at, coalesce(d.last_error, ''), coalesce(d.last_cause, ''),
		p.created_at, p.type, p.key, p.tenant, p.problem, p.headers, p.payload
	FROM d, LATERAL (SELECT * FROM {schema}.parcels WHERE id = d.parcel OFFSET 0) p`

func scanDelivery(row pgx.CollectableRow) (Delivery, error) {
	e := &event.Event{}
	d := Delivery{Event: e}
	var createdAt pgtype.Timestamptz
	err := row.Scan(&d.Parcel, &d.Endpoint, &e.ID, (*int64)(&d.Key), &d.Seq, &d.Attempts, &d.Failures, &d.NextAttempt, &d.LastError, &d.LastCause,
		&createdAt, &e.Type, &e.Key, &e.Tenant, &e.Problem, &e.Headers, &e.Payload)
	e.CreatedAt = createdAt.Time
	return d, err
}

// Due fetches due rows, oldest first. more is true if a limit may have cut them short.
func (s *Store) Due(ctx context.Context, f Fetch) (runs []Run, more bool, err error) {
	err = s.tx(ctx, "fetch due deliveries", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, s.sql(`
			WITH d AS (
				SELECT *, sum(size) OVER (ORDER BY next_attempt_at, parcel ROWS UNBOUNDED PRECEDING) - size AS bytes_before
				FROM {schema}.deliveries
				WHERE endpoint = $1 AND state = 'pending' AND NOT blocked
					AND (next_attempt_at, parcel) > ($2, $3) AND next_attempt_at <= $4
					AND parcel NOT IN (SELECT unnest($5::bigint[]))
				ORDER BY next_attempt_at, parcel LIMIT $6)
			`+withParcels+` WHERE bytes_before < $7 ORDER BY d.next_attempt_at, d.parcel`),
			f.Endpoint, f.After.At, f.After.Parcel, f.Now, f.Held, f.Rows, f.Bytes)
		heads, err := pgx.CollectRows(rows, scanDelivery)
		if err != nil {
			return err
		}
		runs = make([]Run, len(heads))
		bytes := 0
		for i := range heads {
			runs[i].Deliveries = heads[i : i+1 : i+1]
			bytes += heads[i].Event.Size()
		}
		if more = len(heads) == f.Rows || bytes >= f.Bytes; more {
			return nil
		}
		return s.addFollowers(ctx, tx, f.Endpoint, runs, f.Rows-len(heads), min(f.FollowerBytes, f.Bytes-bytes))
	})
	return runs, more, err
}

// addFollowers shares the room that the due rows left among their keys.
// Without followers, a busy key would move by one event a commit.
func (s *Store) addFollowers(ctx context.Context, tx pgx.Tx, endpoint string, runs []Run, room, bytes int) error {
	byKey := map[KeyHash]*Run{}
	var keys, seqs []int64
	for i := range runs {
		if head := runs[i].Deliveries[0]; head.Seq != 0 {
			byKey[head.Key] = &runs[i]
			keys, seqs = append(keys, int64(head.Key)), append(seqs, head.Seq)
		}
	}
	if len(keys) == 0 || room < len(keys) || bytes <= 0 {
		return nil
	}
	each := room / len(keys)
	rows, _ := tx.Query(ctx, s.sql(`
		WITH d AS (
			SELECT next.*, sum(size) OVER (ORDER BY next.seq ROWS UNBOUNDED PRECEDING) - size AS bytes_before
			FROM unnest($2::bigint[], $3::bigint[]) AS head (key_hash, seq), LATERAL (
				SELECT * FROM {schema}.deliveries WHERE endpoint = $1 AND key_hash = head.key_hash AND seq > head.seq
				ORDER BY seq LIMIT $4) next)
		`+withParcels+` WHERE bytes_before < $5 ORDER BY d.seq`), endpoint, keys, seqs, each, bytes)
	followers, err := pgx.CollectRows(rows, scanDelivery)
	for _, d := range followers {
		byKey[d.Key].Deliveries = append(byKey[d.Key].Deliveries, d)
		bytes -= d.Event.Size()
	}
	for _, run := range byKey {
		run.Whole = bytes > 0 && len(run.Deliveries) <= each
	}
	return err
}

// Probe fetches one due row with which to try an endpoint that is down: the
// least tried of the latest, so that a few events which it always refuses
// can't make it look down for ever.
func (s *Store) Probe(ctx context.Context, f Fetch) (runs []Run, err error) {
	err = s.tx(ctx, "fetch a delivery to probe with", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, s.sql(`
			WITH d AS (
				SELECT * FROM (
					SELECT * FROM {schema}.deliveries
					WHERE endpoint = $1 AND state = 'pending' AND NOT blocked AND next_attempt_at <= $2
						AND parcel NOT IN (SELECT unnest($3::bigint[]))
					ORDER BY next_attempt_at DESC, parcel DESC LIMIT 1000) latest
				ORDER BY attempts, next_attempt_at DESC, parcel DESC LIMIT 1)
			`+withParcels), f.Endpoint, f.Now, f.Held)
		found, err := pgx.CollectRows(rows, scanDelivery)
		if len(found) > 0 {
			runs = []Run{{Deliveries: found}}
		}
		return err
	})
	return runs, err
}

// Backlog sums up an endpoint's pending rows.
type Backlog struct {
	NextDue time.Time // zero: never
	Ordered bool      // some row holds a place in a key's order
}

// Backlogs gives each endpoint's backlog, counting as due only what is due after the given time.
func (s *Store) Backlogs(ctx context.Context, endpoints []string, after time.Time) (backlogs []Backlog, err error) {
	err = s.tx(ctx, "look for due deliveries", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, s.sql(`
			SELECT
				(SELECT next_attempt_at FROM {schema}.deliveries
					WHERE endpoint = e.name AND state = 'pending' AND NOT blocked AND next_attempt_at > $2
					ORDER BY next_attempt_at LIMIT 1),
				(SELECT seq FROM {schema}.deliveries WHERE endpoint = e.name AND seq IS NOT NULL
					ORDER BY key_hash, seq LIMIT 1) IS NOT NULL
			FROM unnest($1::text[]) WITH ORDINALITY AS e (name, n) ORDER BY n`), endpoints, after)
		backlogs, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (b Backlog, err error) {
			var due pgtype.Timestamptz
			err = row.Scan(&due, &b.Ordered)
			b.NextDue = due.Time
			return b, err
		})
		return err
	})
	return backlogs, err
}
