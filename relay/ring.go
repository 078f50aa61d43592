package relay

import (
	"context"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// entry is an event that is not yet durable. The ring holds them in the order
// they were read, and only ever commits a prefix, so nothing durable lies
// beyond the checkpoint and a restart need only skip up to it.
type entry struct {
	event      *event.Event
	deliveries []*delivery
	admittedAt time.Time
	position   event.Position // zero unless it came from the stream
	confirm    pglogrepl.LSN  // where the slot may go once this is durable
	repeatable bool
}

// admit routes a source's items into the ring, waiting for room as needed,
// and lets the slot move to through once they are durable. It returns how many
// had anywhere to go.
func (e *engine) admit(ctx context.Context, items []source.Item, through pglogrepl.LSN) (routed int, err error) {
	items, handled, err := e.findRepeats(ctx, items)
	if err != nil {
		return 0, err
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	for _, item := range items {
		for len(e.ring) >= ringEntries || e.ringWeight >= ringBudget {
			e.dispatch(now)
			if err := e.awaitCommit(ctx); err != nil {
				return routed, err
			}
			now = time.Now()
		}
		en := &entry{event: item.Event, position: item.Position, confirm: item.Position.LSN, repeatable: item.MayRepeat}
		for _, l := range e.lanes {
			if l.takes(item.Event) && !handled[store.Pair{EventID: item.Event.ID, Endpoint: l.Name}] {
				en.deliveries = append(en.deliveries, &delivery{lane: l, Delivery: store.Delivery{Event: item.Event, Endpoint: l.Name}})
			}
		}
		if len(en.deliveries) > 0 {
			e.enter(en, now)
			routed++
		}
	}
	if len(e.ring) == 0 {
		e.confirm(through)
	} else {
		last := e.ring[len(e.ring)-1]
		last.confirm = max(last.confirm, through)
	}
	e.dispatch(now)
	return routed, nil
}

// enter adds an entry to the ring and starts its deliveries on their way.
func (e *engine) enter(en *entry, now time.Time) {
	en.admittedAt = now
	e.ring = append(e.ring, en)
	e.ringWeight += weight(en.event)
	e.commitBy(now.Add(commitEvery))
	for _, d := range en.deliveries {
		d.inRing = true
		switch {
		case en.event.Problem != "":
			e.kill(d, en.event.Problem)
			e.finish(d, now)
		case en.event.DeliverAt.After(now):
			d.NextAttempt = en.event.DeliverAt
			e.finish(d, now)
		default:
			e.enqueue(d, now)
		}
	}
	if en.repeatable {
		e.repeatable[en.event.ID]++
	}
}

// findRepeats drops the items whose event is still in the ring or earlier in
// the batch, and finds the deliveries of the others that Postgres has a record of.
// Memory is asked first, so an event that leaves the ring meanwhile is not missed.
func (e *engine) findRepeats(ctx context.Context, items []source.Item) ([]source.Item, map[store.Pair]bool, error) {
	var ids []string
	var inBatch map[string]bool
	kept := items[:0]
	e.mu.Lock()
	for _, item := range items {
		if id := item.Event.ID; item.MayRepeat && id != "" {
			if inBatch[id] || e.repeatable[id] > 0 {
				continue
			}
			if inBatch == nil {
				inBatch = make(map[string]bool, len(items))
			}
			inBatch[id] = true
			ids = append(ids, id)
		}
		kept = append(kept, item)
	}
	e.mu.Unlock()
	if len(ids) == 0 {
		return kept, nil, nil
	}
	handled, err := e.ledger.Handled(ctx, ids)
	return kept, handled, err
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
