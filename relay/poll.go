package relay

import (
	"context"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// poll finds, in one query for all lanes, the rows that the engine does not
// know of: those of an earlier term, and those that someone else made due.
func (e *engine) poll(ctx context.Context) error {
	if time.Now().Before(e.pollAt) {
		return nil
	}
	backlogs, err := e.ledger.Backlogs(ctx)
	if err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	crowded := e.waitingWeight() > heldBudget/2 && len(e.lanes) > 1
	for _, l := range e.lanes {
		b := backlogs[l.Name]
		l.dueAt, l.orderedRows, l.cursor = b.NextDue, b.Ordered, store.Cursor{}
		if l.dueAt.IsZero() || l.dueAt.After(now) {
			l.caughtUp()
		}
		if l.ready.len() == 0 {
			l.ready = fifo[*delivery]{} // or each of thousands of lanes would keep the room of its largest burst
		}
		e.doubtSlow(l)
		if crowded && l.stalled(now) {
			e.shedWaiting(l, now, hasRow)
		}
		e.limitPause(l, now)
		if l.State == store.Disabled && !l.dueAt.IsZero() {
			e.disabling[l] = struct{}{}
		}
	}
	e.fetchBy(now)
	// Thousands of endpoints that all have rows make it dearer, and so rarer.
	e.pollAt = now.Add(max(pollEvery, time.Duration(len(backlogs))*time.Millisecond/2))
	return nil
}

// killPending makes some of one disabled lane's pending rows dead. The keeper's next step goes on.
func (e *engine) killPending(ctx context.Context) error {
	for l := range e.disabling {
		more, err := e.ledger.KillPending(ctx, l.Name)
		if !more {
			e.mu.Lock()
			delete(e.disabling, l)
			e.mu.Unlock()
		}
		signal(e.wake)
		return err
	}
	return nil
}
