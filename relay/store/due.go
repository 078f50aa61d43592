package store

import (
	"context"
	"slices"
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

// Fetch asks for the due rows of some endpoints, which takes the same few statements however many they are.
type Fetch struct {
	Now    time.Time
	Shares []*Share
	Bytes  int // only the last row may pass this
	// FollowerBytes bounds the rows that wait behind a due row of the same key.
	FollowerBytes int
}

// Share is one endpoint's part in a fetch.
type Share struct {
	Endpoint string
	After    Cursor
	Held     []int64 // parcels to leave out, because the caller has them
	Rows     int
	Probe    bool // one row, with which to try an endpoint that is down, and some that have to join their key's order

	// The fetch fills in the rest.
	Runs []Run
	More bool    // a limit may have cut the runs short
	Left Backlog // otherwise, what is due later
}

// Run is a due delivery and some of those that wait behind it.
type Run struct {
	Deliveries []Delivery
	Whole      bool // the key has no other rows
}

// withParcels selects what scanDelivery reads, from the rows d.
const withParcels = `SELECT d.parcel, d.endpoint, d.event_id, coalesce(d.key_hash, 0), coalesce(d.seq, 0),
		d.attempts, d.failures, d.next_attempt_at, coalesce(d.last_error, ''), coalesce(d.last_cause, ''), d.unjudged,
		p.created_at, p.type, p.key, p.tenant, p.problem, p.headers, p.payload
	FROM d, LATERAL (SELECT * FROM {schema}.parcels WHERE id = d.parcel OFFSET 0) p`

func scanDelivery(row pgx.CollectableRow) (Delivery, error) {
	e := &event.Event{}
	d := Delivery{Event: e}
	var createdAt pgtype.Timestamptz
	err := row.Scan(&d.Parcel, &d.Endpoint, &e.ID, (*int64)(&d.Key), &d.Seq, &d.Attempts, &d.Failures, &d.NextAttempt, &d.LastError, &d.LastCause,
		&d.Unjudged, &createdAt, &e.Type, &e.Key, &e.Tenant, &e.Problem, &e.Headers, &e.Payload)
	e.CreatedAt = createdAt.Time
	return d, err
}

// Due fills in the shares, each with its oldest due rows.
func (s *Store) Due(ctx context.Context, f Fetch) error {
	return s.tx(ctx, "fetch due deliveries", func(ctx context.Context, tx pgx.Tx) error {
		heads, err := s.heads(ctx, tx, f)
		if err != nil {
			return err
		}
		shares := make(map[string]*Share, len(f.Shares))
		for _, share := range f.Shares {
			shares[share.Endpoint] = share
		}
		bytes := 0
		for i := range heads {
			share := shares[heads[i].Endpoint]
			share.Runs = append(share.Runs, Run{Deliveries: heads[i : i+1 : i+1]})
			bytes += heads[i].Event.Size()
		}
		var short []*Share
		for _, share := range f.Shares {
			if share.More = len(share.Runs) >= share.Rows || bytes >= f.Bytes; !share.More {
				short = append(short, share)
			}
		}
		if err := s.addFollowers(ctx, tx, short, min(f.FollowerBytes, f.Bytes-bytes)); err != nil {
			return err
		}
		return s.addBacklogs(ctx, tx, short, f.Now)
	})
}

// heads selects due rows. A probe is the least tried of the latest, so that a
// few events which an endpoint always refuses can't make it look down for ever.
// A row that has yet to join its key's order can't be one, so the oldest of those come beside it.
func (s *Store) heads(ctx context.Context, tx pgx.Tx, f Fetch) ([]Delivery, error) {
	var names, heldBy []string
	var afterAt []time.Time
	var afterParcel, held []int64
	var most []int
	var probe []bool
	for _, share := range f.Shares {
		names, most, probe = append(names, share.Endpoint), append(most, share.Rows), append(probe, share.Probe)
		afterAt, afterParcel = append(afterAt, share.After.At), append(afterParcel, share.After.Parcel)
		for _, parcel := range share.Held {
			held, heldBy = append(held, parcel), append(heldBy, share.Endpoint)
		}
	}
	const due = `SELECT * FROM {schema}.deliveries WHERE endpoint = a.name AND state = 'pending' AND NOT blocked AND next_attempt_at <= $6
		AND (parcel, endpoint) NOT IN (SELECT * FROM unnest($7::bigint[], $8::text[]))`
	const sendable = `(seq IS NOT NULL OR NOT (SELECT ordered FROM {schema}.endpoints WHERE name = a.name)
		OR (SELECT key = '' FROM {schema}.parcels WHERE id = parcel))`
	wanted := `(` + due + ` AND NOT probe AND (next_attempt_at, parcel) > (after_at, after_parcel) ORDER BY next_attempt_at, parcel LIMIT most)`
	// Planning this part takes longer than fetching a few hundred rows.
	if slices.Contains(probe, true) {
		wanted += `
			UNION ALL
			SELECT * FROM (` + due + ` AND probe ORDER BY next_attempt_at, parcel LIMIT 100) oldest WHERE NOT ` + sendable + `
			UNION ALL
			(SELECT * FROM (
				(` + due + ` AND probe ORDER BY next_attempt_at, parcel LIMIT 1)
				UNION ALL
				(` + due + ` AND probe ORDER BY next_attempt_at DESC, parcel DESC LIMIT 1000)) probes
				WHERE ` + sendable + ` ORDER BY attempts, next_attempt_at DESC, parcel DESC LIMIT 1)`
	}
	rows, _ := tx.Query(ctx, s.sql(`
		WITH d AS (
			SELECT due.*, n, sum(size) OVER (ORDER BY n, next_attempt_at, parcel ROWS UNBOUNDED PRECEDING) - size AS bytes_before
			FROM unnest($1::text[], $2::timestamptz[], $3::bigint[], $4::int[], $5::boolean[])
				WITH ORDINALITY AS a (name, after_at, after_parcel, most, probe, n), LATERAL (`+wanted+`) due)
		`+withParcels+` WHERE bytes_before < $9 ORDER BY n, d.next_attempt_at, d.parcel`),
		names, afterAt, afterParcel, most, probe, f.Now, held, heldBy, f.Bytes)
	return pgx.CollectRows(rows, scanDelivery)
}

// addFollowers shares the room that an endpoint's due rows left among their keys.
// Without followers, a busy key would move by one event a commit.
func (s *Store) addFollowers(ctx context.Context, tx pgx.Tx, shares []*Share, bytes int) error {
	var runs []*Run
	var endpoints []string
	var keys, seqs []int64
	var most []int
	byQueue := map[Queue]*Run{}
	for _, share := range shares {
		for i := range share.Runs {
			run := &share.Runs[i]
			if head, each := run.Deliveries[0], share.Rows/len(share.Runs)-1; head.Seq != 0 && each > 0 {
				byQueue[head.queue()], runs, most = run, append(runs, run), append(most, each)
				endpoints, keys, seqs = append(endpoints, head.Endpoint), append(keys, int64(head.Key)), append(seqs, head.Seq)
			}
		}
	}
	if len(runs) == 0 || bytes <= 0 {
		return nil
	}
	rows, _ := tx.Query(ctx, s.sql(`
		WITH d AS (
			SELECT next.*, sum(size) OVER (ORDER BY next.seq ROWS UNBOUNDED PRECEDING) - size AS bytes_before
			FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::int[]) AS head (endpoint, key_hash, seq, most), LATERAL (
				SELECT * FROM {schema}.deliveries WHERE endpoint = head.endpoint AND key_hash = head.key_hash AND seq > head.seq
				ORDER BY seq LIMIT most) next)
		`+withParcels+` WHERE bytes_before < $5 ORDER BY d.seq`), endpoints, keys, seqs, most, bytes)
	followers, err := pgx.CollectRows(rows, scanDelivery)
	for _, d := range followers {
		byQueue[d.queue()].Deliveries = append(byQueue[d.queue()].Deliveries, d)
		bytes -= d.Event.Size()
	}
	for i, run := range runs {
		run.Whole = bytes > 0 && len(run.Deliveries) <= most[i]
	}
	return err
}
