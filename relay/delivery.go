package relay

import (
	"slices"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// delivery is a delivery's stay in memory, in which it is tried once at most.
type delivery struct {
	store.Delivery
	lane    *lane
	queue   *queue // nil: unordered
	stage   stage
	inRing  bool
	parking bool // it counts in its queue's parking
	dropped bool // it gets no row, since its endpoint was removed or its event erased
	erased  bool // nor is its attempt recorded

	to        *endpoint.Endpoint // the lane's, when the request started
	attempt   store.Attempt      // its Number is 0 until a request has been made
	delivered bool               // or turned away by its filter, with no attempt
	crowded   bool               // other requests were in flight when it started
	doubtful  bool               // its endpoint had not been answering, or it has been in flight for long
	polled    bool               // a poll has seen it in flight
}

type stage uint8

const (
	waiting  stage = iota // in a lane's ready list, or behind others of its key
	sending               // a worker has it
	finished              // all that is left is to commit what became of it
)

// pending reports whether the delivery still has to be sent.
func (d *delivery) pending() bool { return !d.delivered && !d.Dead && !d.dropped }

// recordWeight is about the size of the engine's own records of a delivery.
const recordWeight = 600

// weight is what an event counts for against the budgets. It is capped so that one huge payload does not stop all else.
func weight(e *event.Event) int { return min(e.Size()+recordWeight, heldBudget/2) }

// hold notes that the delivery's row is in memory, so that it is not fetched again.
func (e *engine) hold(d *delivery) {
	if d.lane.held == nil {
		d.lane.held = map[int64]*delivery{}
	}
	d.lane.held[d.Parcel] = d
	e.heldWeight += weight(d.Event)
}

func (e *engine) release(d *delivery) {
	if delete(d.lane.held, d.Parcel); len(d.lane.held) == 0 {
		d.lane.held = nil
	}
	e.heldWeight -= weight(d.Event)
}

// finish ends a delivery's stay, and hands what became of it to the next commit.
func (e *engine) finish(d *delivery, now time.Time) {
	d.stage = finished
	if !d.inRing && d.attempt.Number == 0 && !d.Dead && !d.delivered {
		e.release(d) // its row is still right
		return
	}
	if !d.inRing {
		e.settled = append(e.settled, d)
	} else if d.parking = d.queue != nil && d.pending(); d.parking {
		d.queue.parking++
	}
	// A quarter of the budget, in entries or in bytes, is not left to wait.
	switch e.unsaved += max(weight(d.Event), ringBudget/ringEntries); {
	case e.unsaved >= ringBudget/4:
		e.commitBy(now)
	case d.delivered && !hasRow(d):
		e.commitAtLull(now)
	default:
		e.commitBy(now.Add(commitEvery))
	}
}

// shedReady sends some of the lane's ready deliveries to wait in Postgres.
func (e *engine) shedReady(l *lane, now time.Time, which func(*delivery) bool) {
	for range l.ready.len() {
		if d := l.pop(); which(d) {
			e.shed(d, now)
		} else {
			l.push(d)
		}
	}
}

// shedWaiting is shedReady for those behind others of their key as well.
func (e *engine) shedWaiting(l *lane, now time.Time, which func(*delivery) bool) {
	e.shedReady(l, now, which)
	for _, q := range l.queues {
		if i := slices.IndexFunc(q.members, func(d *delivery) bool { return d.stage == waiting && which(d) }); i >= 0 {
			e.shed(q.members[i], now)
		}
	}
}

func every(*delivery) bool       { return true }
func isFresh(d *delivery) bool   { return d.inRing }
func hasRow(d *delivery) bool    { return d.Parcel != 0 }
func isDropped(d *delivery) bool { return d.dropped }
