package admin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Progress is told how far a stage of an operation has come. total is 0 where it is not known. It may be nil.
type Progress func(stage string, done, total int64)

func (p Progress) tell(stage string, done, total int64) {
	if p != nil {
		p(stage, done, total)
	}
}

func (a *Admin) repair(ctx context.Context, name string) (*store.Repair, error) {
	if err := checkText("endpoint", name); err != nil {
		return nil, err
	}
	if err := a.store.RequireLatest(ctx); err != nil {
		return nil, err
	}
	r, err := a.store.Repair(ctx, name)
	if err == nil && !a.sees(r.Tenant) {
		err = store.ErrNoEndpoint
	}
	return r, explainRepair(name, err)
}

func explainRepair(name string, err error) error {
	switch {
	case errors.Is(err, store.ErrNoEndpoint):
		return noEndpoint(name)
	case errors.Is(err, store.ErrStateChanged):
		return conflict("endpoint %[1]s was disabled, paused or resumed meanwhile: see `outbox-relay endpoints show %[1]s`", name)
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("interrupted, with part of the work done: run the same command again to finish it (%w)", context.Canceled)
	}
	return err
}

// retentionNotes warns if events from since on may have left the relay's table.
// The checkpoint knows even where a command lacks the relay's settings.
func (a *Admin) retentionNotes(cp store.Checkpoint, since time.Time) []string {
	edge := cp.PrunedUntil
	if due := time.Now().Add(-a.target.Retention); a.target.Retention > 0 && due.After(edge) {
		edge = due
	}
	if since.After(edge) {
		return nil
	}
	return []string{fmt.Sprintf("This reaches past retention: events up to %s may have been removed, and those can't be sent.", moment(edge))}
}
