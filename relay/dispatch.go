package relay

import (
	"time"

	"github.com/outbox-relay/outbox-relay/relay/send"
)

// ready puts a delivery that nothing holds back in line for its lane, which must not be paused.
func (e *engine) ready(d *delivery) {
	d.lane.push(d)
	e.offer(d.lane)
}

// offer puts a lane that can start a request in line for a turn.
func (e *engine) offer(l *lane) {
	if !l.offered && l.canStart() {
		l.offered = true
		e.runnable.push(l)
	}
}

// dispatch starts every request that may start.
func (e *engine) dispatch(now time.Time) {
	for d := e.take(now); d != nil; d = e.take(now) {
		e.workers.Go(func() { e.work(d) })
	}
}

// take picks the next delivery to send, from each lane in turn, or nil.
func (e *engine) take(now time.Time) (d *delivery) {
	overdue := !e.commitAt.IsZero() && now.Sub(e.commitAt) > overdueAfter
	if e.stopping || overdue || now.After(e.lease) || e.inFlight >= e.maxInFlight {
		return nil
	}
	for d == nil && e.deferred.len() > 0 && e.roomForDoubt() {
		l := e.deferred.pop()
		l.deferred = false
		d = e.start(l, now)
	}
	for d == nil && e.runnable.len() > 0 {
		l := e.runnable.pop()
		l.offered = false
		d = e.start(l, now)
	}
	return d
}

// start takes the lane's next delivery, if it may be sent now.
func (e *engine) start(l *lane, now time.Time) *delivery {
	if !l.canStart() || !e.withinShare(l, now) || !e.withinRate(l, now) {
		return nil
	}
	d := l.pop()
	d.stage, d.to, d.crowded, d.doubtful = sending, l.endpoint, l.inFlight > 0, !l.answering(now)
	if !d.crowded {
		l.busySince = now
	}
	e.occupy(d, 1)
	e.offer(l)
	if d.Parcel != 0 && l.readyRows == l.fetched/2 {
		e.fetchBy(l.dueAt)
	}
	return d
}

// work sends deliveries for as long as there is one ready. It locks.
func (e *engine) work(d *delivery) {
	for d != nil {
		var result send.Result
		passes, err := e.judge(d)
		if passes = passes && err == nil; passes {
			result = e.client.Send(e.requests, d.to, d.Event, send.History{Attempts: d.Attempts, LastCause: d.LastCause})
		}

		e.mu.Lock()
		now := time.Now()
		if passes {
			e.settle(d, result, now)
		} else {
			e.dismiss(d, err, now)
		}
		d = e.take(now)
		e.dispatch(now)
		e.mu.Unlock()
	}
}
