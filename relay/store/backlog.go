package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// Backlog sums up an endpoint's pending rows. The zero value is that of none.
type Backlog struct {
	NextDue time.Time // zero: never
	Ordered bool      // some row holds a place in a key's order
}

// hasOrdered is a Backlog's Ordered, for the row e.
const hasOrdered = `(SELECT seq FROM {schema}.deliveries WHERE endpoint = e.endpoint AND seq IS NOT NULL ORDER BY key_hash, seq LIMIT 1) IS NOT NULL`

const firstDue = `SELECT endpoint, next_attempt_at FROM {schema}.deliveries WHERE state = 'pending' AND NOT blocked`

// nextDue makes e the first row of each endpoint that has pending rows. It hops
// through the index from one to the next, so the others cost nothing.
const nextDue = `WITH RECURSIVE e AS (
	(` + firstDue + ` ORDER BY endpoint, next_attempt_at LIMIT 1)
	UNION ALL
	SELECT next.* FROM e, LATERAL (` + firstDue + ` AND endpoint > e.endpoint ORDER BY endpoint, next_attempt_at LIMIT 1) next)`

// Backlogs finds the endpoints that have pending rows.
func (s *Store) Backlogs(ctx context.Context) (map[string]Backlog, error) {
	backlogs := map[string]Backlog{}
	return backlogs, s.tx(ctx, "look for due deliveries", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, s.sql(nextDue+` SELECT endpoint, next_attempt_at, `+hasOrdered+` FROM e`))
		var name string
		var due pgtype.Timestamptz
		var ordered bool
		_, err := pgx.ForEachRow(rows, []any{&name, &due, &ordered}, func() error {
			backlogs[name] = Backlog{due.Time, ordered}
			return nil
		})
		return err
	})
}

// addBacklogs sets what is left for shares that have taken all that was due at the given time.
func (s *Store) addBacklogs(ctx context.Context, tx pgx.Tx, shares []*Share, after time.Time) error {
	if len(shares) == 0 {
		return nil
	}
	names := make([]string, len(shares))
	for i, share := range shares {
		names[i] = share.Endpoint
	}
	rows, _ := tx.Query(ctx, s.sql(`
		SELECT n, (SELECT next_attempt_at FROM {schema}.deliveries
			WHERE endpoint = e.endpoint AND state = 'pending' AND NOT blocked AND next_attempt_at > $2
			ORDER BY next_attempt_at LIMIT 1), `+hasOrdered+`
		FROM unnest($1::text[]) WITH ORDINALITY AS e (endpoint, n)`), names, after)
	var n int
	var due pgtype.Timestamptz
	var ordered bool
	_, err := pgx.ForEachRow(rows, []any{&n, &due, &ordered}, func() error {
		shares[n-1].Left = Backlog{due.Time, ordered}
		return nil
	})
	return err
}
