package demo

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// inventHistory gives the charts a week's past: a daily wave, and now and then an incident.
func inventHistory(ctx context.Context, db *pgx.Conn) error {
	var rows [][]any
	// A commit that is under way may yet add to the minute of a moment ago.
	now := time.Now().Add(-2 * time.Second).Truncate(time.Minute)
	for ago := 1; ago < int(store.ActivityKept/time.Minute); ago++ {
		attempts := int64(170 + 70*math.Cos(2*math.Pi*float64(ago)/1440) + 25*math.Sin(float64(ago)/5) + 30*rand.Float64())
		failures, typical := rand.N(attempts/30), 25+10*rand.Float64()
		if minute := ago % 997; minute > 20 && minute < 27 {
			failures, typical = attempts/8+rand.N(attempts/8), 2*typical
		}
		latency := make([]int64, len(store.LatencyBounds)+1)
		for range attempts {
			bucket, _ := slices.BinarySearch(store.LatencyBounds[:], int64(typical*math.Exp(0.8*rand.NormFloat64())))
			latency[bucket]++
		}
		rows = append(rows, []any{now.Add(-time.Duration(ago) * time.Minute), attempts, failures, latency})
	}
	// The story's own attempts may be in an earlier minute.
	if _, err := db.Exec(ctx, `DELETE FROM outbox.activity WHERE minute < $1`, now); err != nil {
		return err
	}
	_, err := db.CopyFrom(ctx, pgx.Identifier{"outbox", "activity"}, []string{"minute", "attempts", "failures", "latency"}, pgx.CopyFromRows(rows))
	return err
}
