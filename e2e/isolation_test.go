package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// addHung stores n endpoints, for tenants t1 and on, whose requests never end.
func addHung(w *harness.World, n int) (requests *atomic.Int64) {
	requests = new(atomic.Int64)
	addMany(w, n, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		requests.Add(1)
		<-r.Context().Done()
	})
	return requests
}

func addMany(w *harness.World, n int, receiver http.HandlerFunc) {
	url := harness.Serve(w.T, receiver)
	var lines strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&lines, `{"name": "hung%[1]d", "tenant": "t%[1]d", "url": %q, "timeout": "1h"}`+"\n", i, url)
	}
	out := w.Pipe(lines.String(), "endpoints", "import")
	require.Zero(w.T, out.Status, out.Stderr)
}

func TestEndpointsThatAnswerSlowlyLeaveRoomForAHealthyOne(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	const slowEndpoints, maxInFlight = 8, 8
	addMany(w, slowEndpoints, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if strings.HasSuffix(r.Header.Get("Webhook-Id"), "-1") {
			time.Sleep(time.Second) // the least that counts as slow
		} else {
			<-r.Context().Done()
		}
	})
	healthy := w.AddEndpoint("healthy", "--tenant", "well")
	w.Run(fmt.Sprint("OUTBOX_MAX_IN_FLIGHT=", maxInFlight))
	for n := 1; n <= 2; n++ {
		w.Exec(`INSERT INTO outbox.events (id, type, tenant, payload)
			SELECT tenant || '-' || $2::int, 'test', 't' || tenant, '{}' FROM generate_series(1, $1::int) tenant`, slowEndpoints, n)
		w.Settle()
		w.Until(`SELECT count(*) = $1 FROM outbox.attempts WHERE status_code = 200`, slowEndpoints)
	}
	w.InsertFor("well", "test", "prompt")
	healthy.Await("prompt")
}

func TestHungEndpointsLeaveRoomForAHealthyOne(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	const hungEndpoints, maxInFlight = 20, 64
	hung := addHung(w, hungEndpoints)
	healthy := w.AddEndpoint("healthy", "--tenant", "well", "--retry", "0s")
	healthy.Answer(failFirst(1)) // so that it needs its share of the fetches too
	relay := w.Run(fmt.Sprint("OUTBOX_MAX_IN_FLIGHT=", maxInFlight))

	// One after another, so that the first takes all that it may. Together they outweigh the relay's memory.
	w.Exec(`INSERT INTO outbox.events (type, tenant, payload) SELECT 'test', 't' || tenant, json_build_array(repeat('x', 10000))
		FROM generate_series(1, $1::int) tenant, generate_series(1, 100) ORDER BY tenant`, hungEndpoints)
	w.Settle()
	for round, id := range []string{"before-restart", "after-restart"} {
		harness.Eventually(t, "half of the requests to hang", func() bool { return hung.Load() >= maxInFlight/2 })
		w.InsertFor("well", "test", id)
		healthy.Await(id)
		w.Until(`SELECT count(*) = $1 FROM outbox.attempts WHERE status_code = 200`, round+1)
		relay.Kill()
		hung.Store(0)
		relay = w.Run(fmt.Sprint("OUTBOX_MAX_IN_FLIGHT=", maxInFlight))
	}
}

func TestEveryEndpointGetsItsTurnWhenRequestsAreScarce(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	var inFlight atomic.Int64
	receivers := []*harness.Receiver{w.Receiver, w.AddEndpoint("a"), w.AddEndpoint("b"), w.AddEndpoint("c")}
	for _, r := range receivers {
		r.Answer(func(*harness.Request, http.Header) int {
			defer inFlight.Add(-1)
			if inFlight.Add(1) > 2 {
				t.Error("more requests are in flight than OUTBOX_MAX_IN_FLIGHT allows")
			}
			return http.StatusOK
		})
	}
	w.Run("OUTBOX_MAX_IN_FLIGHT=2")
	w.InsertMany("e", 200)
	w.Quiesce()
	for _, r := range receivers {
		require.Equal(t, 200, len(r.Requests()))
	}
}

func TestRateLimitsOneEndpointAlone(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	limited := w.AddEndpoint("limited", "--rate", "40/s")
	crawling := w.AddEndpoint("crawling", "--rate", "1/h")
	w.Run()
	began := time.Now()
	w.InsertMany("e", 81)
	w.Receiver.AwaitCount(81)
	limited.AwaitCount(81)

	require.GreaterOrEqual(t, time.Since(began), 2*time.Second)
	crawling.AwaitCount(1)
	w.Settle()
	require.Len(t, crawling.Requests(), 1)

	w.Must("endpoints", "update", "crawling", "--rate", "1000/s")
	crawling.AwaitCount(81)
}

func TestCostlyFilterIsPutOffAndStillDecides(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	costly := w.AddEndpoint("costly", "--filter", "payload.items.all(i, i >= 0) && payload.n % 3 == 0")
	w.Must("endpoints", "pause", "costly")
	w.Run()
	const events = 300
	// The last one fails the filter.
	w.Exec(`INSERT INTO outbox.events (id, type, key, payload)
		SELECT n, 'test', 'k', json_build_object('n', nullif(n, $1), 'items', ARRAY(SELECT generate_series(1, 2500))) FROM generate_series(1, $1::int) n`, events)
	w.Receiver.AwaitCount(events)
	w.Settle()
	require.Positive(t, harness.Value[int](w, `SELECT count(*) FROM outbox.deliveries WHERE unjudged`))

	w.Must("endpoints", "resume", "costly")
	w.Quiesce()
	var want []string
	for n := 3; n < events; n += 3 {
		want = append(want, fmt.Sprint(n))
	}
	require.Equal(t, want, costly.Accepted())
	require.Equal(t, []string{"300 filter"}, harness.Values[string](w, `SELECT event_id || ' ' || last_cause FROM outbox.deliveries`))
	require.Equal(t, 1, harness.Value[int](w, `SELECT count(*) FROM outbox.parcels`))
}
