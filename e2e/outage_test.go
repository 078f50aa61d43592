package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestOutageIsProbedAndItsBacklogRampsUp(t *testing.T) {
	w := harness.New(t)
	w.Receiver.AnswerStatus(http.StatusServiceUnavailable)
	// Were the outage or the ramp to spend this schedule, most deliveries would die.
	relay := w.Run("OUTBOX_ENDPOINT_RETRY=1s,1s,1s")
	const events = 3000
	w.InsertMany("e", events)
	relay.AwaitLog("endpoint is down; probing")
	w.Settle()
	began := w.Receiver.Requests()[0].At
	requests := len(w.Receiver.Requests())
	w.Until(`SELECT count(*) >= $1 FROM outbox.attempts`, requests+3)
	const firstWave, probesASecond = 64 + 20, 2
	require.LessOrEqual(t, len(w.Receiver.Requests()), firstWave+probesASecond*int(time.Since(began).Seconds()+1))
	require.Equal(t, events, harness.Value[int](w, `SELECT pending FROM outbox.status`))

	var inFlight, refused atomic.Int64
	w.Receiver.Answer(func(*harness.Request, http.Header) int {
		defer inFlight.Add(-1)
		if inFlight.Add(1) > 5 {
			refused.Add(1)
			return http.StatusServiceUnavailable
		}
		time.Sleep(2 * time.Millisecond) // the receiver's work
		return http.StatusOK
	})
	w.Quiesce()
	require.Len(t, w.Receiver.Accepted(), events)
	require.Less(t, refused.Load(), int64(events/4))
	require.Contains(t, relay.Log(), "endpoint recovered")
}

func TestEventsThatAreAlwaysRefusedDoNotKeepOthersBack(t *testing.T) {
	w := harness.New(t)
	w.Receiver.Answer(func(r *harness.Request, _ http.Header) int {
		if strings.HasPrefix(r.ID, "bad") {
			return http.StatusBadRequest
		}
		return http.StatusOK
	})
	relay := w.Run("OUTBOX_ENDPOINT_RETRY=1h")
	w.InsertMany("bad", 100)
	relay.AwaitLog("endpoint is down; probing")
	w.InsertMany("good", 100)
	w.Receiver.AwaitCount(100)
}

func TestHungEndpointDoesNotHoldTheSlot(t *testing.T) {
	w := harness.New(t)
	released := make(chan struct{})
	w.Receiver.Answer(func(r *harness.Request, _ http.Header) int {
		select {
		case <-released:
		case <-r.Gone:
		}
		return http.StatusOK
	})
	w.Run("OUTBOX_ENDPOINT_TIMEOUT=1h", "OUTBOX_ENDPOINT_CONCURRENCY=7")
	const events = 10_000 // more than the relay keeps in memory
	w.InsertMany("e", events)
	w.Settle()
	require.Equal(t, events, harness.Value[int](w, `SELECT pending FROM outbox.status`))
	w.Receiver.AwaitArrival("e7", 1)
	require.LessOrEqual(t, len(w.Receiver.Requests()), 7)

	close(released)
	w.Quiesce()
	require.Len(t, w.Receiver.Accepted(), events)
	require.Len(t, w.Receiver.Requests(), events)
}
