package relay

import (
	"context"
	"time"
)

// keep does the engine's SQL until done is closed, and then commits what is
// left. After an error nothing is known of Postgres, and the engine is finished.
func (e *engine) keep(ctx context.Context, done <-chan struct{}) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-done:
			return e.commit(ctx, true)
		case <-e.wake:
		case <-timer.C:
		}
		if err := e.step(ctx); err != nil {
			return err
		}
		timer.Reset(time.Until(e.nextStep()))
	}
}

// step does what is due. Committing comes first, so that the reads see as much as they can.
func (e *engine) step(ctx context.Context) error {
	if err := e.commit(ctx, false); err != nil {
		return err
	}
	if err := e.checkKeys(ctx); err != nil {
		return err
	}
	if err := e.poll(ctx); err != nil {
		return err
	}
	if err := e.killPending(ctx); err != nil {
		return err
	}
	return e.fetch(ctx)
}

// nextStep is when the keeper next has work, unless it is woken. It locks.
func (e *engine) nextStep() time.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	next := e.pollAt
	consider := func(t time.Time) {
		if !t.IsZero() && t.Before(next) {
			next = t
		}
	}
	consider(e.commitAt)
	consider(e.fetchAt)
	return next
}

// commitBy asks for a commit no later than t.
func (e *engine) commitBy(t time.Time) {
	if e.commitAt.IsZero() || t.Before(e.commitLimit) {
		e.commitLimit = t
	}
	if e.commitAt.IsZero() || t.Before(e.commitAt) {
		e.commitAt = t
		signal(e.wake)
	}
}

// commitAtLull asks for a commit once it has not been called for commitEvery, or else after commitWithin.
func (e *engine) commitAtLull(now time.Time) {
	e.commitBy(now.Add(commitWithin))
	e.commitAt = now.Add(min(commitEvery, e.commitLimit.Sub(now)))
}
