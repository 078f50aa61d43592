package relay

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/outbox-relay/outbox-relay/relay/send"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func answer(status int, at time.Time) send.Result { return send.Result{Status: status, StartedAt: at} }

func downEndpoint(t *testing.T) *health {
	h := &health{}
	for key := range store.KeyHash(downAfter) {
		require.False(t, h.down)
		require.Equal(t, key == downAfter-1, h.fail(key, false, answer(500, epoch), epoch), "only the last is excused")
	}
	require.True(t, h.down)
	return h
}

func TestOneKeyOrScatteredFailuresAreNoOutage(t *testing.T) {
	var h health
	for range 10 * downAfter {
		require.False(t, h.fail(1, true, answer(503, epoch), epoch))
	}
	for key := range store.KeyHash(10 * downAfter) {
		h.succeed(64)
		require.False(t, h.fail(key, true, answer(503, epoch), epoch))
	}
	require.Equal(t, 64, h.limit(64))
}

func TestProbesSlowDownToThirtySecondsApart(t *testing.T) {
	h := downEndpoint(t)
	require.Equal(t, 1, h.limit(64))
	for outage, gap := range map[time.Duration]time.Duration{0: minProbeGap, time.Minute: 15 * time.Second, time.Hour: 30 * time.Second} {
		now := epoch.Add(outage)
		require.True(t, h.fail(1, false, answer(500, now), now))
		require.Equal(t, gap, h.probeAt.Sub(now))
		h.hurryProbe()
		require.Equal(t, min(gap, busyProbeGap), h.probeAt.Sub(now))
	}

	r := answer(429, epoch)
	r.RetryAfter = 10 * time.Second
	h.fail(1, false, r, epoch)
	h.hurryProbe()
	require.Equal(t, r.RetryAfter, h.probeAt.Sub(epoch), "new events don't override Retry-After")
}

func TestTheRampHalvesOnceForEachOverload(t *testing.T) {
	h := downEndpoint(t)
	require.True(t, h.succeed(64))
	for range 14 {
		require.False(t, h.succeed(64))
	}
	require.Equal(t, 16, h.limit(64))
	for key := range store.KeyHash(5) {
		require.True(t, h.fail(key, true, answer(503, epoch), epoch.Add(time.Second)))
	}
	require.Equal(t, 8, h.limit(64))
	require.False(t, h.fail(1, false, answer(503, epoch), epoch), "alone, a request can't blame the ramp")
	require.False(t, h.fail(1, true, answer(400, epoch), epoch), "nor can one that was refused")
}

func TestALaneCanAlwaysSendAndSuccessRestoresItsConcurrency(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		concurrency := rapid.IntRange(1, 64).Draw(t, "concurrency")
		var h health
		now := epoch
		for i, failures := range rapid.SliceOf(rapid.IntRange(0, 2*downAfter)).Draw(t, "runs of failures") {
			for key := range store.KeyHash(failures) {
				now = now.Add(time.Second)
				h.fail(key, i%2 == 0, answer(503, now), now)
				require.GreaterOrEqual(t, h.limit(concurrency), 1)
				require.LessOrEqual(t, h.limit(concurrency), concurrency)
			}
			h.succeed(concurrency)
		}
		for range concurrency * concurrency {
			h.succeed(concurrency)
		}
		require.Equal(t, concurrency, h.limit(concurrency))
	})
}
