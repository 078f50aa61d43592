package relay

import (
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// laneBudget bounds the payloads that one endpoint has in flight.
const laneBudget = 8 << 20

// lane is one endpoint's share of the engine.
type lane struct {
	store.Route
	endpoint *endpoint.Endpoint // nil while it is paused
	health

	ready          fifo[*delivery] // free to go, and waiting only for a turn
	queues         map[store.KeyHash]*queue
	inFlight       int
	inFlightWeight int
	offered        bool // it is among the engine's runnable lanes

	// behind parks new work until the rows in Postgres have been caught up.
	behind bool
	// orderedRows is false only if no row of this lane is in a key's order.
	orderedRows bool
	held        map[int64]struct{} // the parcels of its rows that are in memory
	dueAt       time.Time          // when it next has a row to fetch; zero: never
	cursor      store.Cursor
}

func newLane(route store.Route, ep *endpoint.Endpoint) *lane {
	return &lane{
		Route: route, endpoint: ep,
		queues: map[store.KeyHash]*queue{}, held: map[int64]struct{}{},
		// Until Postgres has said otherwise.
		orderedRows: true, dueAt: time.Now(),
	}
}

func (l *lane) paused() bool { return l.endpoint == nil }

// takes reports whether the event is for this lane. A row without a usable
// type might be, so it is recorded as dead everywhere.
func (l *lane) takes(e *event.Event) bool { return e.Type == "" || l.Types.Match(e.Type) }

// parks reports whether new deliveries go to Postgres instead of the wire.
func (l *lane) parks() bool { return l.paused() || l.down || l.behind }

func (l *lane) canStart() bool {
	return l.ready.len() > 0 && l.inFlight < l.limit(l.endpoint.Concurrency) && l.inFlightWeight < laneBudget
}

// dueBy notes that a row is due at t.
func (l *lane) dueBy(t time.Time) {
	if !t.IsZero() && (l.dueAt.IsZero() || t.Before(l.dueAt)) {
		l.dueAt = t
	}
}

// delivery is a delivery's stay in memory, in which it is tried once at most.
type delivery struct {
	store.Delivery
	lane   *lane
	queue  *queue // nil: unordered
	inRing bool
	stage  stage

	attempt   store.Attempt // its Number is 0 until a request has been made
	delivered bool
	crowded   bool // other requests were in flight when it started
}

type stage uint8

const (
	waiting  stage = iota // in a lane's ready list, or behind others of its key
	sending               // a worker has it
	finished              // all that is left is to commit what became of it
)

// pending reports whether the delivery still has to be sent.
func (d *delivery) pending() bool { return !d.delivered && !d.Dead }

// weight is what an event counts for against the budgets. It includes the
// engine's own records, and is capped so that one huge payload does not stop all else.
func weight(e *event.Event) int { return min(e.Size()+600, heldBudget/2) }

// hold notes that the delivery's row is in memory, so that it is not fetched again.
func (e *engine) hold(d *delivery) {
	d.lane.held[d.Parcel] = struct{}{}
	e.heldWeight += weight(d.Event)
}

func (e *engine) release(d *delivery) {
	delete(d.lane.held, d.Parcel)
	e.heldWeight -= weight(d.Event)
}

// finish ends a delivery's stay, and hands what became of it to the next commit.
func (e *engine) finish(d *delivery, now time.Time) {
	d.stage = finished
	if !d.inRing && d.attempt.Number == 0 && !d.Dead {
		e.release(d) // its row is still right
		return
	}
	if !d.inRing {
		e.settled = append(e.settled, d)
	} else if d.queue != nil && d.pending() {
		d.queue.parking++
	}
	// A quarter of the budget, in entries or in bytes, is not left to wait.
	if e.unsaved += max(weight(d.Event), ringBudget/ringEntries); e.unsaved >= ringBudget/4 {
		e.commitBy(now)
	} else {
		e.commitBy(now.Add(commitEvery))
	}
}

// shedReady sends the lane's ready deliveries, or only those that have no row yet, to wait in Postgres.
func (e *engine) shedReady(l *lane, onlyFresh bool, now time.Time) {
	for range l.ready.len() {
		if d := l.ready.pop(); onlyFresh && !d.inRing {
			l.ready.push(d)
		} else {
			e.shed(d, now)
		}
	}
}
