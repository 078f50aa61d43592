package relay

import (
	"context"
	"errors"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// awaitIdle ends a drain that has read all it set out to, once the engine has
// tried and recorded everything that is due.
func (t *term) awaitIdle(ctx context.Context) error {
	for !t.engine.idle() {
		if err := sleep(ctx, 5*time.Millisecond); err != nil {
			return err
		}
	}
	return errDrained
}

// awaitLeader is a drain's check on another relay that leads with the same
// settings. It returns errDrained once that one has done the work, and nil while it may yet.
func (p *process) awaitLeader(ctx context.Context, st *store.Store, atStart source.Server, began time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, store.Timeout)
	defer cancel()
	slot, err := source.InspectSlot(ctx, st.Pool(), source.SlotName(p.Schema, atStart.DatabaseOID))
	if err != nil {
		return err
	}
	status, err := st.Status(ctx)
	switch {
	case err != nil:
		return err
	case slot.Confirmed >= atStart.Flushed && !status.Healing && status.OldestDueAt == nil:
		return errDrained
	case time.Since(began) > drainPatience:
		return errors.New("another relay leads and has not caught up: see `outbox-relay status`")
	}
	return nil
}
