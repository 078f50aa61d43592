package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// LatencyBounds are the upper ends of the latency buckets, in milliseconds. One more bucket has the rest.
var LatencyBounds = [...]int64{1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000}

// ActivityKept is how far back the activity goes, whatever the retention.
const ActivityKept = 7 * 24 * time.Hour

// Activity sums up the attempts of a period.
type Activity struct {
	Start              time.Time
	Attempts, Failures int64
	Latency            [len(LatencyBounds) + 1]int64
}

// Add counts another period's attempts too.
func (a *Activity) Add(b Activity) {
	a.Attempts += b.Attempts
	a.Failures += b.Failures
	for i, n := range b.Latency {
		a.Latency[i] += n
	}
}

// Quantile estimates the milliseconds within which this share of the attempts ended. It is 0 if there were none.
func (a Activity) Quantile(share float64) float64 {
	rank, lower := share*float64(a.Attempts), 0.0
	for i, bound := range LatencyBounds {
		n := float64(a.Latency[i])
		if rank <= n {
			return lower + (float64(bound)-lower)*rank/max(n, 1)
		}
		rank, lower = rank-n, float64(bound)
	}
	return lower
}

// queueActivity counts a commit's attempts. A minute's first commit also removes the rows that are too old.
func (s *Store) queueActivity(changes *pgx.Batch, attempts []Attempt) {
	if len(attempts) == 0 {
		return
	}
	var sum Activity
	for i := range attempts {
		if attempts[i].Status/100 != 2 {
			sum.Failures++
		}
		bucket, _ := slices.BinarySearch(LatencyBounds[:], attempts[i].Duration.Milliseconds())
		sum.Latency[bucket]++
	}
	changes.Queue(s.sql(`
		WITH counted AS (
			INSERT INTO {schema}.activity AS a VALUES (date_trunc('minute', now()), $1, $2, $3)
			ON CONFLICT (minute) DO UPDATE SET attempts = a.attempts + $1, failures = a.failures + $2,
				latency = ARRAY(SELECT x + y FROM unnest(a.latency, $3::bigint[]) u (x, y))
			RETURNING attempts = $1 AS first)
		DELETE FROM {schema}.activity WHERE (SELECT first FROM counted) AND minute < now() - $4::interval`),
		int64(len(attempts)), sum.Failures, sum.Latency[:], ActivityKept)
}

// Activity returns the latest n periods of this length, oldest first. The last is under way.
func (s *Store) Activity(ctx context.Context, n int, length time.Duration) ([]Activity, error) {
	periods := make([]Activity, n)
	return periods, s.tx(ctx, "read the activity", func(ctx context.Context, tx pgx.Tx) error {
		var now time.Time
		if err := tx.QueryRow(ctx, `SELECT now()`).Scan(&now); err != nil {
			return err
		}
		end := now.Truncate(length).Add(length)
		for i := range periods {
			periods[i].Start = end.Add(time.Duration(i-n) * length)
		}
		var sums []string
		for i := range len(LatencyBounds) + 1 {
			sums = append(sums, fmt.Sprintf("sum(latency[%d])", i+1))
		}
		rows, _ := tx.Query(ctx, s.sql(`
			SELECT date_bin($3, minute, $1), sum(attempts)::bigint, sum(failures)::bigint, ARRAY[`+strings.Join(sums, ", ")+`]::bigint[]
			FROM {schema}.activity WHERE minute >= $1 AND minute < $2 GROUP BY 1`), periods[0].Start, end, length)
		var sum Activity
		_, err := pgx.ForEachRow(rows, []any{&sum.Start, &sum.Attempts, &sum.Failures, &sum.Latency}, func() error {
			periods[sum.Start.Sub(periods[0].Start)/length].Add(sum)
			return nil
		})
		return err
	})
}
