package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A command may have removed, killed or reordered a row while the leader had
// it. So outcomes never insert, change only what is still pending, and take a
// row's place in its key's order from the row itself.

// rowByID finds the delivery u by its primary key. OFFSET 0 keeps the planner
// from reading a whole index instead, as it would for a table that was empty
// when it was last analysed.
const rowByID = `LATERAL (SELECT ctid, state, key_hash, seq, blocked FROM {schema}.deliveries
	WHERE parcel = u.parcel AND endpoint = u.endpoint OFFSET 0) found`

func rowIDs(rows []Delivery) (parcels []int64, endpoints []string) {
	parcels, endpoints = make([]int64, len(rows)), make([]string, len(rows))
	for i := range rows {
		parcels[i], endpoints[i] = rows[i].Parcel, rows[i].Endpoint
	}
	return parcels, endpoints
}

// stillUnordered keeps the rows that are there, pending and in no order, since others must not be blocked behind one that is not.
func (s *Store) stillUnordered(ctx context.Context, tx pgx.Tx, joining []Delivery) ([]Delivery, error) {
	if len(joining) == 0 {
		return nil, nil
	}
	parcels, endpoints := rowIDs(joining)
	rows, _ := tx.Query(ctx, s.sql(`
		SELECT n FROM unnest($1::bigint[], $2::text[]) WITH ORDINALITY AS u (parcel, endpoint, n), `+rowByID+`
		WHERE found.state = 'pending' AND found.seq IS NULL ORDER BY n`), parcels, endpoints)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Delivery, error) {
		var n int
		if err := row.Scan(&n); err != nil {
			return Delivery{}, err
		}
		return joining[n-1], nil
	})
}

// queueOutcomes queues the updates and deletes. Once they have run, the result has the keys that lost their first row.
func (s *Store) queueOutcomes(changes *pgx.Batch, b *Batch) vacated {
	left := vacated{}
	if rows := slices.Concat(b.Joined, b.Failed); len(rows) > 0 {
		changes.Queue(s.sql(`
			WITH updated AS (
				UPDATE {schema}.deliveries d SET state = u.state, next_attempt_at = u.next_attempt_at, dead_since = u.dead_since,
					attempts = u.attempts, failures = u.failures, last_error = u.last_error, last_cause = u.last_cause,
					key_hash = CASE WHEN u.n <= $13 THEN u.key_hash WHEN u.state = 'pending' THEN d.key_hash END,
					seq = CASE WHEN u.n <= $13 THEN u.seq WHEN u.state = 'pending' THEN d.seq END,
					blocked = CASE WHEN u.n <= $13 THEN u.blocked ELSE u.state = 'pending' AND d.blocked END
				FROM unnest($1::bigint[], $2::text[], $3::text[], $4::timestamptz[], $5::timestamptz[], $6::bigint[], $7::bigint[],
						$8::boolean[], $9::integer[], $10::integer[], $11::text[], $12::text[]) WITH ORDINALITY
					AS u (parcel, endpoint, state, next_attempt_at, dead_since, key_hash, seq, blocked, attempts, failures, last_error, last_cause, n),
					`+rowByID+`
				WHERE d.ctid = found.ctid AND found.state = 'pending'
				RETURNING d.endpoint, found.key_hash, found.seq, found.blocked, d.state)
			SELECT endpoint, key_hash, seq FROM updated WHERE state = 'dead' AND seq IS NOT NULL AND NOT blocked`),
			append(byColumn(rows), len(b.Joined))...).Query(left.add)
	}
	if len(b.Delivered) > 0 {
		parcels, endpoints := rowIDs(b.Delivered)
		s.queueDeletes(changes, parcels, endpoints, left)
	}
	return left
}

// byColumn gives an array for each of the rows' parcel, endpoint and mutableColumns.
func byColumn(rows []Delivery) []any {
	columns := make([][]any, 2+len(mutableColumns))
	for i := range rows {
		d := &rows[i]
		for c, v := range append([]any{d.Parcel, d.Endpoint}, d.values()...) {
			columns[c] = append(columns[c], v)
		}
	}
	args := make([]any, len(columns))
	for c := range columns {
		args[c] = columns[c]
	}
	return args
}

// queueDeletes deletes rows, and the parcels that no others need. Pass left to unblockAfter afterwards.
func (s *Store) queueDeletes(changes *pgx.Batch, parcels []int64, endpoints []string, left vacated) {
	changes.Queue(s.sql(`
		WITH deleted AS (
			DELETE FROM {schema}.deliveries WHERE ctid = ANY (ARRAY(
				SELECT found.ctid FROM unnest($1::bigint[], $2::text[]) AS u (parcel, endpoint), `+rowByID+`))
			RETURNING endpoint, key_hash, seq, blocked)
		SELECT endpoint, key_hash, seq FROM deleted WHERE seq IS NOT NULL AND NOT blocked`), parcels, endpoints).Query(left.add)
	changes.Queue(s.sql(`
		DELETE FROM {schema}.parcels p
		WHERE id = `+anyParcel+` AND NOT EXISTS (SELECT FROM {schema}.deliveries WHERE parcel = p.id OFFSET 0)`), parcels)
}
