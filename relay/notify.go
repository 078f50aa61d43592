package relay

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// notify stores the lanes' standings until ctx ends, and once more then. It
// runs beside the keeper, and outlasts its own errors, so that nothing about
// an operator event can stop a delivery.
func (e *engine) notify(ctx context.Context) error {
	const chunk = 200
	var unsaved []store.Standing
	save := func(ctx context.Context, last bool) {
		if len(unsaved) == 0 {
			unsaved = e.standings(time.Now(), last)
		}
		for len(unsaved) > 0 {
			n := min(len(unsaved), chunk)
			if err := e.ledger.Record(ctx, unsaved[:n]); err != nil {
				e.log.Warn("could not record the state of endpoints", zap.Error(err))
				return
			}
			unsaved = unsaved[n:]
		}
	}
	tick := time.NewTicker(pollEvery / 2)
	defer tick.Stop()
	// A save that the end of the term cut short might have been committed, and be made twice.
	saving, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })()
	for last := false; !last; {
		select {
		case <-ctx.Done():
			last = true
		case <-tick.C:
		case <-e.news:
		}
		save(saving, last)
	}
	return ctx.Err()
}
