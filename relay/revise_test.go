package relay

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// A resume puts missed events in their keys' order, and the feeder goes on before the keeper has polled.
func TestEventRightAfterAResumeWaitsForItsKeyToBeLookedUp(t *testing.T) {
	e, now := &engine{byName: map[string]*lane{}}, time.Now()
	become := func(state store.State) {
		row := store.Endpoint{Name: "a", ID: 1, State: state, Ordered: true}
		e.revise(&store.Revisions{Remaining: []int64{1}}, []*definition{{Endpoint: row, endpoint: &endpoint.Endpoint{Concurrency: 1}}}, now)
	}
	become(store.Paused)
	l := e.byName["a"]
	l.orderedRows = false // as the last poll found

	become(store.Active)
	e.enqueue(&delivery{lane: l, Delivery: store.Delivery{Event: &event.Event{Key: "k"}}}, now)
	require.Zero(t, l.ready.len())
	require.Len(t, e.unchecked, 1)
}
