package relay

import (
	"cmp"
	"context"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// One fetch is kept short, since commits wait for it.
const (
	fetchLanes = 256
	fetchRows  = 1024
)

// appetite is how many rows to fetch for the lane: about a second's work, going by how long the last lot took.
func (l *lane) appetite(now time.Time) int {
	if l.down {
		return 1
	}
	rows := l.fetched / 2
	if now.Sub(l.fetchedAt) < time.Second {
		rows = l.fetched * 2
	}
	return min(max(rows, 4), fetchRows)
}

// waitingWeight leaves out the requests that may hang, which have a budget of their own.
func (e *engine) waitingWeight() int { return max(e.heldWeight-e.doubtfulWeight, 0) }

// fetchTime is when to fetch rows for a lane, or zero if it can take none now.
func (e *engine) fetchTime(l *lane, now time.Time) time.Time {
	switch {
	case l.dueAt.IsZero() || e.stopping || l.paused():
	case e.waitingWeight() > heldBudget*3/4 || l.readyRows > l.fetched/2:
	case e.waitingWeight() > heldBudget/2 && l.stalled(now) && len(e.lanes) > 1:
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

// fetchBy has the keeper look over the lanes no later than t, unless that is zero.
func (e *engine) fetchBy(t time.Time) {
	if !t.IsZero() && (e.fetchAt.IsZero() || t.Before(e.fetchAt)) {
		e.fetchAt = t
		signal(e.wake)
	}
}

// planFetch picks the lanes to fetch for, in turn, and notes when the others will be due. It locks.
func (e *engine) planFetch() (f store.Fetch, lanes []*lane) {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	if e.fetchAt.IsZero() || e.fetchAt.After(now) {
		return f, nil
	}
	// Followers can wait long behind a slow head, so they leave half of the budget to other keys.
	f = store.Fetch{Now: now, Bytes: heldBudget - e.waitingWeight(), FollowerBytes: heldBudget/2 - e.waitingWeight()}
	e.fetchAt = time.Time{}
	rows, first := 0, e.fetchTurn
	for i := range e.lanes {
		at := (first + i) % len(e.lanes)
		l := e.lanes[at]
		due := e.fetchTime(l, now)
		if due.IsZero() || due.After(now) || len(lanes) == fetchLanes || rows >= fetchRows {
			e.fetchBy(due)
			continue
		}
		share := &store.Share{Endpoint: l.Name, After: l.cursor, Held: l.heldAhead(), Rows: l.appetite(now), Probe: l.down}
		f.Shares, lanes, rows = append(f.Shares, share), append(lanes, l), rows+share.Rows
		if len(lanes) == 1 {
			e.fetchTurn = at + 1 // a new lane goes first each time, in case the bytes run out
		}
		if len(lanes) == fetchLanes || rows >= fetchRows {
			e.fetchTurn = at + 1
		}
	}
	return f, lanes
}

// heldAhead lists the held rows that a fetch could meet. In a backlog that is
// next to none: a fetched row that is in no order stays behind the cursor.
func (l *lane) heldAhead() (parcels []int64) {
	for parcel, d := range l.held {
		passed := cmp.Or(d.NextAttempt.Compare(l.cursor.At), cmp.Compare(parcel, l.cursor.Parcel)) <= 0
		if !passed || l.down || d.queue != nil || d.inRing {
			parcels = append(parcels, parcel)
		}
	}
	return parcels
}

// fetch loads due rows for the lanes that have some and room for them.
func (e *engine) fetch(ctx context.Context) error {
	f, lanes := e.planFetch()
	if len(lanes) == 0 {
		return nil
	}
	if err := e.ledger.Due(ctx, f); err != nil {
		return err
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	for i, l := range lanes {
		// If the endpoint went down or came back meanwhile, the next step fetches what that calls for.
		if share := f.Shares[i]; l.down == share.Probe && !l.paused() {
			l.fetched, l.fetchedAt = 0, now
			for _, run := range share.Runs {
				e.accept(l, run, now)
			}
			if !share.More {
				l.dueAt, l.orderedRows = share.Left.NextDue, share.Left.Ordered
				// Retries that fall due in quick succession share a fetch, which is dear to plan.
				if soonest := f.Now.Add(commitEvery); !l.dueAt.IsZero() && l.dueAt.Before(soonest) {
					l.dueAt = soonest
				}
				l.caughtUp()
			}
		}
	}
	e.dispatch(now)
	for _, l := range lanes {
		e.fetchBy(e.fetchTime(l, now))
	}
	return nil
}

// caughtUp notes that Postgres has no due row left for the lane.
func (l *lane) caughtUp() {
	l.behind = false
	if l.inFlight == 0 && l.ready.len() == 0 && len(l.held) == 0 {
		l.window = 0
	}
}

// accept starts fetched rows on the same path that fresh deliveries take.
func (e *engine) accept(l *lane, run store.Run, now time.Time) {
	first := run.Deliveries[0]
	if !l.down {
		l.cursor = store.Cursor{At: first.NextAttempt, Parcel: first.Parcel}
	}
	// After a command that the engine has yet to hear of, the name may be another
	// tenant's, or the key's first row may be gone while its request is in flight.
	if q := l.queues[first.Key]; !l.route.Admits(first.Event.Tenant) || first.Seq != 0 && q != nil && len(q.members) > 0 && q.state != unchecked {
		if l.down {
			l.probeAt = now.Add(minProbeGap)
		}
		return
	}
	members := make([]*delivery, len(run.Deliveries))
	for i, row := range run.Deliveries {
		members[i] = &delivery{Delivery: row, lane: l}
		e.hold(members[i])
	}
	l.fetched += len(members)
	switch {
	case first.Seq != 0:
		e.resume(members, run.Whole, now)
	case first.Event.Problem != "" || l.Ordered && first.Event.Key != "":
		// Scheduled or revived, it joins its key's order like an event that has just been read.
		e.enter(&entry{Item: source.Item{Event: first.Event}, deliveries: members}, now)
	default:
		e.ready(members[0])
	}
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
