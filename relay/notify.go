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
	var unsaved []store.Standing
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
		if len(unsaved) == 0 {
			unsaved = e.standings(time.Now(), last)
		}
		unsaved = e.saveStandings(saving, unsaved)
	}
	return ctx.Err()
}

// saveStandings returns those that have to be tried again. What Postgres will
// never take is left out, or it would hold up all that comes after it.
func (e *engine) saveStandings(ctx context.Context, unsaved []store.Standing) []store.Standing {
	for chunk := 200; len(unsaved) > 0; {
		n, first := min(len(unsaved), chunk), &unsaved[0]
		switch err := e.ledger.SaveStandings(ctx, unsaved[:n]); {
		case err == nil:
			unsaved = unsaved[n:]
		case !store.Refused(err):
			e.log.Warn("could not record the state of endpoints", zap.Error(err))
			return unsaved
		case n > 1:
			chunk = 1 // to find out which it was
		default:
			e.log.Error("Postgres refused news of an endpoint, which is left out", zap.String("endpoint", first.Name), zap.Error(err),
				zap.String("fix", "look for a constraint or a trigger that was added to the relay's tables"))
			if len(first.Events) == 0 {
				unsaved = unsaved[1:]
			}
			first.Events = nil // its state may yet be stored without them
		}
	}
	return nil
}
