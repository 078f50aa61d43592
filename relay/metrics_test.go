package relay

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/send"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// countOne does all the counting that one delivery causes.
func countOne() func() {
	c, now := newCounters(), time.Now()
	d := &delivery{to: &endpoint.Endpoint{}, Delivery: store.Delivery{Event: &event.Event{CommittedMicros: now.UnixMicro()}}}
	result, entries := send.Result{Status: 200, StartedAt: now, Duration: time.Second}, []*entry{{}}
	return func() {
		c.attempted(d, &result)
		c.committed(entries)
	}
}

func TestCountingADeliveryAllocatesNothing(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(100, countOne()))
}

func BenchmarkCountingADelivery(b *testing.B) {
	count := countOne()
	for b.Loop() {
		count()
	}
}

func TestEveryStatusHasAnOutcome(t *testing.T) {
	for status, want := range map[int]string{
		0: "no_answer", 101: "no_answer", 200: "success", 299: "success", 300: "redirect", 429: "client_error", 500: "server_error", 999: "server_error",
	} {
		require.Equal(t, want, outcomes[outcomeOf(status)], status)
	}
}
