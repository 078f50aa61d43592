package relay

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyCostlyFiltersAreHeldToATenthOfTheTime(t *testing.T) {
	// share is how much of ten seconds the feeder spends on a filter that it is asked to run all the time.
	share := func(took func(run int) time.Duration) float64 {
		var budget filterBudget
		var cost, spent time.Duration
		for run, now := 0, epoch; now.Sub(epoch) < 10*time.Second; run++ {
			if !budget.allows(cost, now) {
				now = now.Add(10 * time.Microsecond)
				continue
			}
			cost, spent, now = budget.charge(cost, took(run)), spent+took(run), now.Add(took(run))
		}
		return spent.Seconds() / 10
	}
	require.InDelta(t, 0.1, share(func(int) time.Duration { return 2 * time.Millisecond }), 0.02)
	require.InDelta(t, 0.1, share(func(run int) time.Duration { return time.Duration(run%2) * 2 * time.Millisecond }), 0.02)
	require.InDelta(t, 1, share(func(run int) time.Duration {
		if run%1000 == 0 {
			return 50 * time.Millisecond // the process was paused
		}
		return 10 * time.Microsecond
	}), 0.01)
}
