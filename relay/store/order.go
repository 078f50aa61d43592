package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Of the rows in a key's order, only the first is not blocked. Keeping that flag
// true at each commit is what lets a partial index find due work at once.

// markBlocked sets the flag on each row that enters an order behind another.
func (s *Store) markBlocked(ctx context.Context, tx pgx.Tx, groups ...[]Delivery) error {
	var entering []*Delivery
	first := map[Queue]int64{}
	for _, rows := range groups {
		for i := range rows {
			if d := &rows[i]; d.ordered() {
				entering = append(entering, d)
				if seq, seen := first[d.queue()]; !seen || d.Seq < seq {
					first[d.queue()] = d.Seq
				}
			}
		}
	}
	occupied, err := s.occupied(ctx, tx, slices.Collect(maps.Keys(first)))
	for _, d := range entering {
		d.blocked = occupied[d.queue()] || d.Seq != first[d.queue()]
	}
	return err
}

// Occupied finds which of these queues have rows.
func (s *Store) Occupied(ctx context.Context, queues []Queue) (map[Queue]bool, error) {
	return read(ctx, s, "look for earlier deliveries of a key", func(ctx context.Context, tx pgx.Tx) (map[Queue]bool, error) {
		return s.occupied(ctx, tx, queues)
	})
}

func (s *Store) occupied(ctx context.Context, tx pgx.Tx, queues []Queue) (map[Queue]bool, error) {
	if len(queues) == 0 {
		return nil, nil
	}
	endpoints, keys := make([]string, len(queues)), make([]int64, len(queues))
	for i, q := range queues {
		endpoints[i], keys[i] = q.Endpoint, int64(q.Key)
	}
	// From the far end, since the near one may hold a million finished rows until the next vacuum.
	rows, _ := tx.Query(ctx, s.sql(`
		SELECT q.endpoint, q.key_hash FROM unnest($1::text[], $2::bigint[]) AS q (endpoint, key_hash), LATERAL (
			SELECT FROM {schema}.deliveries WHERE endpoint = q.endpoint AND key_hash = q.key_hash AND seq IS NOT NULL
			ORDER BY seq DESC LIMIT 1) last`), endpoints, keys)
	occupied := map[Queue]bool{}
	var q Queue
	_, err := pgx.ForEachRow(rows, []any{&q.Endpoint, &q.Key}, func() error {
		occupied[q] = true
		return nil
	})
	return occupied, err
}

// vacated has the keys whose first row has left the order, with the place that it had.
type vacated map[Queue]int64

func (v vacated) add(rows pgx.Rows) error {
	var q Queue
	var seq int64
	_, err := pgx.ForEachRow(rows, []any{&q.Endpoint, (*int64)(&q.Key), &seq}, func() error {
		v[q] = seq
		return nil
	})
	return err
}

// unblockAfter frees the next row of each key. It becomes due now, behind the other keys, so that keys take turns.
func (s *Store) unblockAfter(ctx context.Context, tx pgx.Tx, left vacated, now time.Time) error {
	if len(left) == 0 {
		return nil
	}
	var endpoints []string
	var keys, seqs []int64
	for q, seq := range left {
		endpoints, keys, seqs = append(endpoints, q.Endpoint), append(keys, int64(q.Key)), append(seqs, seq)
	}
	_, err := tx.Exec(ctx, s.sql(`
		UPDATE {schema}.deliveries SET blocked = false, next_attempt_at = greatest(next_attempt_at, $4)
		WHERE blocked AND ctid = ANY (ARRAY(
			SELECT next.ctid FROM unnest($1::text[], $2::bigint[], $3::bigint[]) AS q (endpoint, key_hash, seq), LATERAL (
				SELECT ctid FROM {schema}.deliveries WHERE endpoint = q.endpoint AND key_hash = q.key_hash AND seq > q.seq
				ORDER BY seq LIMIT 1) next))`), endpoints, keys, seqs, now)
	return err
}
