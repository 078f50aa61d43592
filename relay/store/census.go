package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Census is what the metrics show of the slot, the endpoints and the backlog.
// Unlike Status, it costs no more with a million deliveries than with a few thousand.
type Census struct {
	Now time.Time // by the database's clock

	LagBytes, WALHeldBytes, SafeWALBytes *int64 // as in Status

	Healing      bool
	Heals        int64
	LastHealUnix *int64

	Groups map[Group]GroupCensus
	// First counts the deliveries, up to the limit that was asked for.
	First Counts
}

// Conditions are an endpoint's states, with active split three ways.
var Conditions = []string{"healthy", "failing", "unusable", "paused", "disabled"}

// Group is the endpoints of one kind that are in one of Conditions.
type Group struct {
	Stored    bool
	Condition string
}

// GroupCensus sums up a Group.
type GroupCensus struct {
	Endpoints int64
	Overdue   time.Duration // of its oldest due delivery
}

// Endpoints is the number of endpoints.
func (c Census) Endpoints() (n int64) {
	for _, g := range c.Groups {
		n += g.Endpoints
	}
	return n
}

// Counts are the unfinished deliveries of the default endpoint, and of all others.
type Counts struct{ Default, Stored ByState }

// ByState counts deliveries by state.
type ByState struct{ Pending, Dead int64 }

// Total is the number of rows that were counted.
func (c Counts) Total() int64 {
	return c.Default.Pending + c.Default.Dead + c.Stored.Pending + c.Stored.Dead
}

// Census takes a census that counts at most limit deliveries.
func (s *Store) Census(ctx context.Context, limit int) (c Census, err error) {
	err = s.tx(ctx, "read the backlog", func(ctx context.Context, tx pgx.Tx) error {
		err := tx.QueryRow(ctx, s.sql(`
			SELECT greatest(pg_current_wal_lsn(), confirmed_flush_lsn) - confirmed_flush_lsn, pg_current_wal_lsn() - restart_lsn, safe_wal_size,
				healing, h.* FROM (SELECT count(*), floor(extract(epoch FROM max(started_at)))::bigint FROM {schema}.heals) h, `+checkpointAndSlot)).
			Scan(&c.LagBytes, &c.WALHeldBytes, &c.SafeWALBytes, &c.Healing, &c.Heals, &c.LastHealUnix)
		if err != nil {
			return err
		}
		if c.Groups, err = s.groups(ctx, tx); err != nil {
			return err
		}
		// Through the index, since the table may be all dead rows after a backlog.
		c.First, err = s.count(ctx, tx, `
			SELECT count(*), count(*) FILTER (WHERE dead), count(*) FILTER (WHERE own AND NOT dead), count(*) FILTER (WHERE own AND dead)
			FROM (SELECT endpoint = 'default' AS own, state = 'dead' AS dead FROM {schema}.deliveries ORDER BY parcel LIMIT $1) d`, limit)
		if err != nil {
			return err
		}
		return tx.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&c.Now)
	})
	return c, err
}

func (s *Store) groups(ctx context.Context, tx pgx.Tx) (map[Group]GroupCensus, error) {
	const group = `name <> 'default' AS stored, CASE WHEN state <> 'active' THEN state WHEN problem <> '' THEN 'unusable'
		WHEN failing_since IS NOT NULL THEN 'failing' ELSE 'healthy' END AS condition`
	rows, _ := tx.Query(ctx, s.sql(nextDue+`
		SELECT stored, condition, sum(n)::bigint, greatest(now() - min(due), '0') FROM (
			SELECT `+group+`, 1 AS n, NULL::timestamptz AS due FROM {schema}.endpoints
			UNION ALL
			SELECT `+group+`, 0, next_attempt_at FROM e JOIN {schema}.endpoints ON name = e.endpoint) g
		GROUP BY 1, 2`))
	groups := map[Group]GroupCensus{}
	var g Group
	var c GroupCensus
	_, err := pgx.ForEachRow(rows, []any{&g.Stored, &g.Condition, &c.Endpoints, &c.Overdue}, func() error {
		groups[g] = c
		return nil
	})
	return groups, err
}

// CountAll counts every delivery. That is four times as fast if it reads none of their columns, so the parts come from indexes.
func (s *Store) CountAll(ctx context.Context) (Counts, error) {
	return read(ctx, s, "count the deliveries", func(ctx context.Context, tx pgx.Tx) (Counts, error) {
		if _, err := tx.Exec(ctx, countingScan+`; SET LOCAL enable_bitmapscan = on`); err != nil {
			return Counts{}, err
		}
		return s.count(ctx, tx, `SELECT (SELECT count(*) FROM {schema}.deliveries), (SELECT count(*) FROM {schema}.deliveries WHERE state = 'dead'), `+
			Scope{}.counts(), "default", "")
	})
}

// count runs a query for all rows, the dead ones, and the default endpoint's pending and dead ones.
func (s *Store) count(ctx context.Context, tx pgx.Tx, query string, args ...any) (c Counts, err error) {
	var all, dead int64
	err = tx.QueryRow(ctx, s.sql(query), args...).Scan(&all, &dead, &c.Default.Pending, &c.Default.Dead)
	c.Stored = ByState{Pending: all - dead - c.Default.Pending, Dead: dead - c.Default.Dead}
	return c, err
}
