package relay

import (
	"context"
	"slices"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// commit makes a prefix of the ring and all other outcomes durable, and only
// then confirms. The last commit leaves out no request that was made.
func (e *engine) commit(ctx context.Context, last bool) error {
	e.mu.Lock()
	now := time.Now()
	if !last && (e.commitAt.IsZero() || now.Before(e.commitAt)) {
		e.mu.Unlock()
		return nil
	}
	refresh := e.refreshesAsked
	worthwhile := e.closePrefix(now, last) > 0 || len(e.settled) > 0 || e.horizonOwed || refresh > e.refreshesDone
	e.unsaved = 0
	e.mu.Unlock()

	var n int
	var done []*delivery
	if worthwhile {
		err := e.ledger.Commit(ctx, e.revision, func(serial int64, r *store.Revisions) (b *store.Batch) {
			var definitions []*definition
			if r != nil {
				definitions = e.define(r.Endpoints)
			}
			e.mu.Lock()
			defer e.mu.Unlock()
			if now = time.Now(); r != nil {
				e.revise(r, definitions, now)
			}
			n = e.closePrefix(now, last)
			b, done = e.batch(n, serial, now)
			return b
		})
		if err != nil {
			return err
		}
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	e.refreshesDone = refresh
	e.retire(n, done, now)
	now, e.commitAt = time.Now(), time.Time{}
	switch {
	case e.unsaved >= ringBudget/4 || e.refreshesAsked > refresh:
		e.commitBy(now)
	case len(e.settled) > 0 || e.horizonOwed:
		e.commitBy(now.Add(commitEvery))
	case len(e.ring) > 0:
		e.commitAtLull(now)
	}
	e.dispatch(now)
	return nil
}

// batch takes the outcomes and the first n entries. It also returns the
// deliveries that have rows and will be out of memory once it is committed.
func (e *engine) batch(n int, serial int64, now time.Time) (*store.Batch, []*delivery) {
	b := &store.Batch{Now: now, Serial: serial, Horizon: e.horizon, Attempts: make([]store.Attempt, 0, n+len(e.settled))}
	done := e.settled
	for _, d := range done {
		addOutcome(b, d)
	}
	for _, en := range e.ring[:n] {
		done = e.addEntry(b, en, done)
	}
	e.settled, e.unsaved, e.horizonOwed = nil, 0, false
	return b, done
}

// addEntry adds an entry's deliveries to the batch. It appends to done those
// that have rows and will be out of memory once the batch is committed.
func (e *engine) addEntry(b *store.Batch, en *entry, done []*delivery) []*delivery {
	if en.Position.Ordinal > 0 {
		b.Position = en.Position
	}
	if en.unrouted {
		b.Unrouted++
	}
	var parcel int64
	for _, d := range en.deliveries {
		d.inRing = false
		if d.parking {
			d.queue.parking--
			d.queue.dropIfEmpty()
		}
		if hasRow(d) && d.stage == finished {
			done = append(done, d)
		}
		if d.delivered || d.dropped {
			if addOutcome(b, d); !hasRow(d) && d.stage == sending {
				e.hold(d) // its request, like any other, ends in a release
			}
			continue
		}
		addAttempt(b, d)
		if d.queue != nil && d.pending() {
			b.Serial++
			d.Seq, d.lane.orderedRows = b.Serial, true
		}
		if hasRow(d) {
			b.Joined = append(b.Joined, d.row(b.Now))
			continue
		}
		if parcel == 0 {
			b.Serial++
			parcel = b.Serial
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
	if d.attempt.Number > 0 && !d.erased {
		b.Attempts = append(b.Attempts, d.attempt)
	}
}

// addOutcome adds a success, or the failure of a delivery that has a row.
func addOutcome(b *store.Batch, d *delivery) {
	addAttempt(b, d)
	switch {
	case d.dropped:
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
		e.ringWeight -= en.weight()
		e.confirm(en.confirm)
		if id := en.Event.ID; en.MayRepeat {
			if e.repeatable[id]--; e.repeatable[id] == 0 {
				delete(e.repeatable, id)
			}
		}
	}
	if len(done) > 0 {
		e.fetchBy(committedAt)
	}
	e.counters.committed(e.ring[:n])
	e.ring = slices.Delete(e.ring, 0, n)
	e.retired += int64(n)
	signal(e.room)
}
