package relay

import (
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Every event waits while the feeder runs a filter, so costly ones get a tenth
// of its time between them. Past that, a delivery is made unjudged, and its
// filter runs just before it would be sent, where only its own lane waits.
const (
	costlyFilter = 300 * time.Microsecond
	filterPeriod = 100 * time.Millisecond
)

// filterBudget is the time that costly filters have taken in this period. Only the feeder uses it.
type filterBudget struct {
	since time.Time
	spent time.Duration
}

// allows reports whether the feeder may run a filter of this usual cost now.
func (b *filterBudget) allows(cost time.Duration, now time.Time) bool {
	if now.Sub(b.since) > filterPeriod {
		*b = filterBudget{since: now}
	}
	return cost < costlyFilter || b.spent < filterPeriod/10
}

// charge counts a run, and returns the filter's usual cost after it.
func (b *filterBudget) charge(cost, took time.Duration) time.Duration {
	if cost >= costlyFilter {
		b.spent += took
	}
	// Capped, so that one pause of the whole process does not make a filter costly.
	return cost + (min(took, 2*time.Millisecond)-cost)/8
}

// takes asks the way's route, or as much of it as there is time for.
func (r *router) takes(w way, s *endpoint.Subject) (takes, unjudged bool, err error) {
	if takes = w.route.Subscribes(s.Event); !takes || w.route.Filter == nil {
		return takes, false, nil
	}
	began := time.Now()
	if !r.filters.allows(w.lane.filterCost, began) {
		return true, true, nil
	}
	takes, err = w.route.Passes(s)
	w.lane.filterCost = r.filters.charge(w.lane.filterCost, time.Since(began))
	return takes, false, err
}

// judge runs the filter of a delivery that is about to be sent, if that is still to do. It needs no lock.
func (e *engine) judge(d *delivery) (passes bool, err error) {
	if !d.Unjudged || d.Attempts > 0 {
		return true, nil
	}
	// One at a time, which leaves the other cores to the other lanes.
	e.judging.Lock()
	defer e.judging.Unlock()
	return d.to.Route.Passes(&endpoint.Subject{Event: d.Event})
}

// dismiss ends a delivery that its filter turned away, or failed on.
func (e *engine) dismiss(d *delivery, err error, now time.Time) {
	e.occupy(d, -1)
	if d.delivered = err == nil; err != nil {
		d.LastCause = store.CauseFilter
		e.kill(d, err.Error())
	}
	e.advance(d, now)
	e.offer(d.lane)
}
