package relay

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// horizonWorth is how many events make it worth a write to store a new horizon
// when no delivery brings one. Fewer cost a heal next to nothing to look up.
const horizonWorth = 1000

// offerHorizon notes that every transaction below xid is durable. It locks.
func (e *engine) offerHorizon(xid int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if xid <= e.horizon {
		return
	}
	if e.horizon = xid; e.retired-e.horizonSince >= horizonWorth {
		e.horizonOwed, e.horizonSince = true, e.retired
		e.commitBy(time.Now().Add(commitEvery))
	}
}

// commit makes a prefix of the ring and all other outcomes durable, and only
// then confirms. The last commit leaves out no request that was made.
func (e *engine) commit(ctx context.Context, last bool) error {
	e.mu.Lock()
	now := time.Now()
	if !last && (e.commitAt.IsZero() || now.Before(e.commitAt)) {
		e.mu.Unlock()
		return nil
	}
	b := &store.Batch{Now: now}
	n := e.closePrefix(now, last)
	done := e.settled
	for _, d := range done {
		addOutcome(b, d)
	}
	for _, en := range e.ring[:n] {
		done = e.addEntry(b, en, done)
	}
	b.Serial, b.Horizon = e.serial, e.horizon
	worthwhile := n > 0 || len(done) > 0 || e.horizonOwed
	e.settled, e.unsaved, e.horizonOwed = nil, 0, false
	e.mu.Unlock()

	if worthwhile {
		if err := e.ledger.Commit(ctx, b); err != nil {
			return err
		}
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	e.retire(n, done, now)
	now = time.Now()
	switch {
	case e.unsaved >= ringBudget/4:
		e.commitAt = now
	case len(e.ring) > 0 || len(e.settled) > 0 || e.horizonOwed:
		e.commitAt = now.Add(commitEvery)
	default:
		e.commitAt = time.Time{}
	}
	e.dispatch(now)
	return nil
}

// closePrefix counts the entries to commit: those whose deliveries have
// finished or have had their time. What still waits in them is parked.
func (e *engine) closePrefix(now time.Time, last bool) (n int) {
	forced := 0
	if last {
		for i, en := range e.ring {
			if slices.ContainsFunc(en.deliveries, func(d *delivery) bool { return d.attempt.Number > 0 }) {
				forced = i + 1
			}
		}
	}
	for i, en := range e.ring {
		for _, d := range en.deliveries {
			if d.stage != finished && i >= forced && now.Sub(en.admittedAt) < parkAfter {
				return i
			}
		}
		for _, d := range en.deliveries {
			if d.stage == waiting {
				e.parkWaiting(d, now)
			}
		}
	}
	return len(e.ring)
}

func (e *engine) parkWaiting(d *delivery, now time.Time) {
	if q := d.queue; q != nil && (q.members[0] != d || q.state == unchecked) {
		e.shed(d, now) // only its key is slow
		return
	}
	l := d.lane
	if !l.behind && !e.stopping {
		e.log.Info("endpoint can't keep up; new events wait in Postgres", zap.String("endpoint", l.Name))
	}
	l.behind = true
	e.shedReady(l, true, now)
}

// addEntry adds an entry's deliveries to the batch. It appends to done those
// that have rows and will be out of memory once the batch is committed.
func (e *engine) addEntry(b *store.Batch, en *entry, done []*delivery) []*delivery {
	if en.position.Ordinal > 0 {
		b.Position = en.position
	}
	var parcel int64
	for _, d := range en.deliveries {
		d.inRing = false
		hasRow := d.Parcel != 0
		if hasRow && d.stage == finished {
			done = append(done, d)
		}
		if d.delivered {
			addOutcome(b, d)
			continue
		}
		addAttempt(b, d)
		if q := d.queue; q != nil && d.pending() {
			e.serial++
			d.Seq, d.lane.orderedRows = e.serial, true
			if d.stage == finished {
				q.parking--
				q.dropIfEmpty()
			}
		}
		if hasRow {
			b.Joined = append(b.Joined, d.row(b.Now))
			continue
		}
		if parcel == 0 {
			e.serial++
			parcel = e.serial
		}
		d.Parcel = parcel
		b.Parked = append(b.Parked, d.row(b.Now))
		// One that is parked in flight keeps running, and its outcome comes with a later commit.
		if e.hold(d); d.stage == finished {
			done = append(done, d)
		}
	}
	return done
}

func addAttempt(b *store.Batch, d *delivery) {
	if d.attempt.Number > 0 {
		b.Attempts = append(b.Attempts, d.attempt)
	}
}

// addOutcome adds a success, or the failure of a delivery that has a row.
func addOutcome(b *store.Batch, d *delivery) {
	addAttempt(b, d)
	switch {
	case !d.delivered:
		b.Failed = append(b.Failed, d.row(b.Now))
	case d.Parcel != 0:
		b.Delivered = append(b.Delivered, d.Delivery)
	}
}

// row is the delivery as it is stored. It is never due in the past, where its lane's cursor would miss it.
func (d *delivery) row(now time.Time) store.Delivery {
	if d.NextAttempt.Before(now) {
		d.NextAttempt = now
	}
	return d.Delivery
}

// retire forgets what a commit made durable, and lets the slot follow.
func (e *engine) retire(n int, done []*delivery, committedAt time.Time) {
	for _, d := range done {
		e.release(d)
		if d.pending() {
			d.lane.dueBy(d.NextAttempt)
		} else if d.Seq != 0 {
			d.lane.dueBy(committedAt) // the next of its key, if there is one
		}
	}
	for _, en := range e.ring[:n] {
		e.ringWeight -= weight(en.event)
		e.confirm(en.confirm)
		if id := en.event.ID; en.repeatable {
			if e.repeatable[id]--; e.repeatable[id] == 0 {
				delete(e.repeatable, id)
			}
		}
	}
	e.ring = slices.Delete(e.ring, 0, n)
	e.retired += int64(n)
	signal(e.room)
}
