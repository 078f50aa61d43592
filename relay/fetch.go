package relay

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// fetchSize is enough rows to keep the lane busy until the next fetch.
func (l *lane) fetchSize() int { return min(max(16*l.endpoint.Concurrency, 256), 1024) }

// fetchAt is when to fetch rows for a lane, or zero if it can take none now.
func (e *engine) fetchAt(l *lane) time.Time {
	switch {
	case e.stopping || l.paused() || l.dueAt.IsZero():
	case e.heldWeight > heldBudget*3/4 || l.ready.len() > l.fetchSize()/2:
	case !l.down:
		return l.dueAt
	case l.inFlight > 0 || l.ready.len() > 0:
	case l.probeAt.After(l.dueAt):
		return l.probeAt
	default:
		return l.dueAt
	}
	return time.Time{}
}

// poll finds, in one query for all lanes, the rows that the engine does not
// know of: those of an earlier term, and those that someone else made due.
func (e *engine) poll(ctx context.Context) error {
	if time.Now().Before(e.pollAt) {
		return nil
	}
	names := make([]string, len(e.lanes))
	for i, l := range e.lanes {
		names[i] = l.Name
	}
	backlogs, err := e.ledger.Backlogs(ctx, names, time.Time{})
	if err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, l := range e.lanes {
		l.dueAt, l.orderedRows, l.cursor = backlogs[i].NextDue, backlogs[i].Ordered, store.Cursor{}
		if l.dueAt.IsZero() || l.dueAt.After(time.Now()) {
			l.caughtUp()
		}
	}
	e.pollAt = time.Now().Add(pollEvery)
	return nil
}

// caughtUp notes that Postgres has no due row left for the lane.
func (l *lane) caughtUp() {
	l.behind = false
	if l.inFlight == 0 && l.ready.len() == 0 && len(l.held) == 0 {
		l.window = 0
	}
}

// fetch loads a lane's due rows, if it has any and room for them.
func (e *engine) fetch(ctx context.Context, l *lane) error {
	e.mu.Lock()
	now := time.Now()
	if at := e.fetchAt(l); at.IsZero() || at.After(now) {
		e.mu.Unlock()
		return nil
	}
	probing := l.down
	f := store.Fetch{
		Endpoint: l.Name, Now: now, After: l.cursor, Held: slices.Collect(maps.Keys(l.held)), Rows: l.fetchSize(),
		// Followers can wait long behind a slow head, so they leave half of the budget to other keys.
		Bytes: heldBudget - e.heldWeight, FollowerBytes: heldBudget/2 - e.heldWeight,
	}
	e.mu.Unlock()

	var runs []store.Run
	var more bool
	var err error
	if probing {
		runs, err = e.ledger.Probe(ctx, f)
		more = len(runs) > 0
	} else {
		runs, more, err = e.ledger.Due(ctx, f)
	}
	if err != nil {
		return err
	}

	e.mu.Lock()
	// If the endpoint went down or came back meanwhile, the next step fetches what that calls for.
	current := l.down == probing
	if current {
		e.accept(l, runs, time.Now())
	}
	e.mu.Unlock()
	if !current || more {
		return nil
	}
	return e.findNextDue(ctx, l, now)
}

// findNextDue follows a fetch that took all that was due at the given time.
func (e *engine) findNextDue(ctx context.Context, l *lane, fetchedAt time.Time) error {
	backlogs, err := e.ledger.Backlogs(ctx, []string{l.Name}, fetchedAt)
	if err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if !l.dueAt.After(fetchedAt) { // else the endpoint has just recovered
		l.dueAt = backlogs[0].NextDue
		l.caughtUp()
	}
	l.orderedRows = backlogs[0].Ordered
	return nil
}

// accept starts fetched rows on the same path that fresh deliveries take.
func (e *engine) accept(l *lane, runs []store.Run, now time.Time) {
	for _, run := range runs {
		members := make([]*delivery, len(run.Deliveries))
		for i, row := range run.Deliveries {
			members[i] = &delivery{Delivery: row, lane: l}
			e.hold(members[i])
		}
		head := members[0]
		if !l.down {
			l.cursor = store.Cursor{At: head.NextAttempt, Parcel: head.Parcel}
		}
		switch {
		case head.Seq != 0:
			e.resume(members, run.Whole, now)
		case head.Event.Problem != "" || l.Ordered && head.Event.Key != "":
			// Scheduled or revived, it joins its key's order like an event that has just been read.
			e.enter(&entry{event: head.Event, deliveries: members}, now)
		default:
			e.ready(head)
		}
	}
	e.dispatch(now)
}

// resume makes fetched rows the front of their key's queue.
func (e *engine) resume(members []*delivery, whole bool, now time.Time) {
	l, key := members[0].lane, members[0].Key
	if q := l.queues[key]; q != nil && len(q.members) > 0 {
		e.shed(q.members[0], now) // they were waiting to learn whether there were rows like these
	}
	q, _ := l.queueFor(key)
	q.members, q.state = members, closed
	if whole && q.parking == 0 {
		q.state = open
	}
	for _, d := range members {
		d.queue = q
	}
	e.ready(members[0])
}
