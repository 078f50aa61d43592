package relay

import (
	"context"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/outbox-relay/outbox-relay/relay/source"
)

// entry is an event that is not yet durable. The ring holds them in the order
// they were read, and only ever commits a prefix, so nothing durable lies
// beyond the checkpoint and a restart need only skip up to it.
type entry struct {
	source.Item // only the Event, for a row that joins its key's order
	deliveries  []*delivery
	unrouted    bool
	admittedAt  time.Time
	confirm     pglogrepl.LSN // where the slot may go once this is durable
}

func (en *entry) weight() int { return weight(en.Event) + max(len(en.deliveries)-1, 0)*recordWeight }

func (e *engine) ringFull() bool { return len(e.ring) >= ringEntries || e.ringWeight >= ringBudget }

// admit routes a source's items into the ring, waiting for room as needed,
// and lets the slot move to through once they are durable. It returns how many
// had anywhere to go.
func (e *engine) admit(ctx context.Context, items []source.Item, through pglogrepl.LSN) (routed int, err error) {
	items, handled, err := e.findRepeats(ctx, items)
	if err != nil {
		return 0, err
	}
	// A few at a time, since one event may have thousands of deliveries.
	const deliveriesAtOnce = 256
	for router := e.router.Load(); ; router = e.router.Load() {
		entries := make([]*entry, 0, len(items))
		for deliveries := 0; len(items) > 0 && deliveries < deliveriesAtOnce; items = items[1:] {
			en := router.route(items[0], handled)
			if deliveries += len(en.deliveries); len(en.deliveries) > 0 {
				routed++
			} else if !en.unrouted {
				continue
			}
			entries = append(entries, en)
		}
		if len(items) == 0 {
			return routed, e.enterAll(ctx, entries, through)
		}
		if err := e.enterAll(ctx, entries, 0); err != nil {
			return routed, err
		}
	}
}

func (e *engine) enterAll(ctx context.Context, entries []*entry, through pglogrepl.LSN) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	for _, en := range entries {
		for e.ringFull() {
			e.dispatch(now)
			if err := e.awaitCommit(ctx); err != nil {
				return err
			}
			now = time.Now()
		}
		if e.erased.forgetBefore(en.Position.LSN); !e.erased.cover(en.Item) {
			e.enter(en, now)
		}
	}
	if len(e.ring) == 0 {
		e.confirm(through)
	} else {
		last := e.ring[len(e.ring)-1]
		last.confirm = max(last.confirm, through)
	}
	e.dispatch(now)
	return nil
}

// enter adds an entry to the ring and starts its deliveries on their way.
func (e *engine) enter(en *entry, now time.Time) {
	en.admittedAt = now
	e.ring = append(e.ring, en)
	e.ringWeight += en.weight()
	e.commitAtLull(now)
	for _, d := range en.deliveries {
		d.inRing, d.dropped = true, d.lane.removed
		switch {
		case en.Event.Problem != "":
			e.kill(d, en.Event.Problem)
			e.finish(d, now)
		case d.Parcel == 0 && d.LastError != "": // its filter failed
			e.kill(d, d.LastError)
			e.finish(d, now)
		case en.Event.DeliverAt.After(now):
			d.NextAttempt = en.Event.DeliverAt
			e.finish(d, now)
		default:
			e.enqueue(d, now)
		}
	}
	if en.MayRepeat {
		e.repeatable[en.Event.ID]++
	}
}

// flush waits until everything admitted so far is durable.
func (e *engine) flush(ctx context.Context) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for target := e.retired + int64(len(e.ring)); e.retired < target; {
		if err := e.awaitCommit(ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitCommit is for the feeder, which holds mu before and after.
func (e *engine) awaitCommit(ctx context.Context) error {
	e.mu.Unlock()
	defer e.mu.Lock()
	select {
	case <-e.room:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
