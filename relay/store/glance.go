package store

import (
	"context"
	"fmt"
	"time"
)

// What is read here takes about the same time however many deliveries there are, since counts stop at a limit.

// Work is an endpoint's unfinished deliveries.
type Work struct {
	Pending, Dead int64 // each at most the limit that was asked for
	OldestDue     *time.Time
}

// firstWork selects the parcels of up to most of the pending, and of the dead, among some deliveries. Each
// order holds the planner to the condition's own index, where it might hope to find so few sooner in another.
// That of the blocked rows holds unblocked ones too, but is read only if there were fewer than most of those.
func firstWork(most int, among string) (pending, dead string) {
	first := func(condition, order string) string {
		return fmt.Sprintf(`(SELECT parcel FROM {schema}.deliveries WHERE %s AND %s ORDER BY endpoint, %s LIMIT %d)`, among, condition, order, most)
	}
	return fmt.Sprintf(`(%s UNION ALL %s LIMIT %d)`, first(`state = 'pending' AND NOT blocked`, "next_attempt_at"),
		first(`seq IS NOT NULL AND blocked`, "key_hash"), most), first(`state = 'dead'`, "parcel")
}

// workUpTo counts those, as pending and dead.
func workUpTo(most int, among string) string {
	pending, dead := firstWork(most, among)
	return `(SELECT count(*) FROM ` + pending + ` d) AS pending, (SELECT count(*) FROM ` + dead + ` d) AS dead`
}

// RoughStatus is Status with counts that stop at most, and with no OldestDueAt.
func (s *Store) RoughStatus(ctx context.Context, most int) (Status, error) {
	return s.status(ctx, `SET LOCAL enable_sort = off`,
		`(SELECT `+workUpTo(most, "true")+`, NULL::timestamptz AS oldest_due_at) rough`)
}

// RoughWork finds the work of these endpoints, with counts that stop at most.
func (s *Store) RoughWork(ctx context.Context, names []string, most int) (map[string]Work, error) {
	work := map[string]Work{}
	var name string
	var w Work
	return work, s.inIndexOrder(ctx, "count the endpoints' deliveries", `
		SELECT e.name, `+workUpTo(most, "endpoint = e.name")+`, (SELECT min(next_attempt_at) FROM {schema}.deliveries
			WHERE endpoint = e.name AND state = 'pending' AND NOT blocked AND next_attempt_at <= now())
		FROM unnest($1::text[]) e (name)`, []any{names}, []any{&name, &w.Pending, &w.Dead, &w.OldestDue}, func() error {
		work[name] = w
		return nil
	})
}

// firstDead makes dead the endpoints that have dead deliveries, as nextDue does for the pending.
const firstDead = `WITH RECURSIVE dead AS (
	(SELECT endpoint FROM {schema}.deliveries WHERE state = 'dead' ORDER BY endpoint LIMIT 1)
	UNION ALL
	SELECT next.* FROM dead, LATERAL (
		SELECT endpoint FROM {schema}.deliveries WHERE state = 'dead' AND endpoint > dead.endpoint ORDER BY endpoint LIMIT 1) next)`

// Overdue names up to limit active endpoints that have a delivery which has been due for longer than late.
// It looks at every endpoint that has pending ones.
func (s *Store) Overdue(ctx context.Context, late time.Duration, limit int) ([]string, error) {
	return column[string](ctx, s, "look for overdue deliveries", nextDue+` SELECT endpoint FROM e
		WHERE next_attempt_at < now() - $1::interval AND (SELECT state FROM {schema}.endpoints WHERE name = endpoint) = 'active' LIMIT $2`, late, limit)
}

// NeedingAttention lists up to limit endpoints, the worst first: those that can't be sent to,
// are failing, were overdue and still are, are disabled, have dead deliveries or are paused.
func (s *Store) NeedingAttention(ctx context.Context, overdue []string, late time.Duration, limit int) ([]Listing, error) {
	return s.listings(ctx, firstDead+`,
		troubled AS MATERIALIZED (
			SELECT name, CASE WHEN problem <> '' THEN 1 WHEN state = 'active' THEN 2 WHEN state = 'disabled' THEN 4 ELSE 6 END AS rank
			FROM {schema}.endpoints WHERE problem <> '' OR state <> 'active' OR failing_since IS NOT NULL),
		ranked AS (
			(SELECT name, rank FROM troubled ORDER BY rank, name LIMIT $2)
			UNION ALL SELECT name, 3 FROM {schema}.endpoints WHERE name = ANY ($3) AND state = 'active' AND now() - $1::interval > (
				SELECT min(next_attempt_at) FROM {schema}.deliveries WHERE endpoint = name AND state = 'pending' AND NOT blocked)
			UNION ALL (SELECT endpoint, 5 FROM dead LIMIT $2))
		SELECT `+listingColumns+` FROM (SELECT name, min(rank) AS rank FROM ranked GROUP BY name) worst JOIN {schema}.endpoints USING (name)
		ORDER BY rank, name LIMIT $2`, late, limit, overdue)
}

// WithDead lists the first endpoints, by name, that have dead deliveries.
func (s *Store) WithDead(ctx context.Context, limit int) ([]Listing, error) {
	return s.listings(ctx, firstDead+`
		SELECT `+listingColumns+` FROM (SELECT endpoint FROM dead LIMIT $1) found JOIN {schema}.endpoints ON name = endpoint ORDER BY name`, limit)
}
