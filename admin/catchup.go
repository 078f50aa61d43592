package admin

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// CaughtUp is what a disabled endpoint was given when it was resumed.
type CaughtUp struct {
	Revived int64    `json:"revived"` // deliveries that died when it was disabled
	Missed  int64    `json:"missed"`  // events since then
	Dead    int64    `json:"dead"`    // such events of which the row or the filter is at fault
	Notes   []string `json:"notes"`
}

// catchUp makes an endpoint that was disabled active, with what it missed
// ahead of later events, unless that is to be skipped. It can be run again after an interruption.
func (a *Admin) catchUp(ctx context.Context, name string, skip bool, progress Progress) (CaughtUp, error) {
	result := CaughtUp{Notes: []string{}}
	r, err := a.repair(ctx, name)
	for more := true; more && err == nil; {
		more, err = a.store.KillPending(ctx, name)
	}
	if err == nil && r.DisabledAt == nil {
		err = store.ErrStateChanged
	}
	if err == nil && !skip {
		err = a.addMissed(ctx, r, progress, &result)
	}
	if err == nil {
		err = r.Activate(ctx, skip)
	}
	return result, explainRepair(name, err)
}

func (a *Admin) addMissed(ctx context.Context, r *store.Repair, progress Progress, result *CaughtUp) error {
	o, cp, err := a.tables(ctx)
	if err != nil {
		return err
	}
	// Until it is claimed, a copy's transaction ids may be another cluster's.
	if err := cp.CopyError(cp.Environment); err != nil {
		return conflict("%w", err)
	}
	route, err := r.Route()
	if err != nil {
		return err
	}
	if err := r.Collect(ctx); err != nil {
		return err
	}
	err = r.Restore(ctx, func(n int64) {
		result.Revived += n
		progress.tell("reviving", result.Revived, 0)
	})
	if err == nil {
		err = a.awaitWriters(ctx, o, progress)
	}
	if err != nil {
		return err
	}

	var tally store.Tally
	pick := func(item source.Item) (store.Routed, bool) {
		// Retention may have removed the record of a row from before the disabling. A later row never had one.
		at := item.Event.CreatedAt
		if !r.Existed(item.Writer, at) || item.Adopted && at.Before(*r.DisabledAt) && cp.Forgot(item.Writer, at) {
			return store.Routed{}, false
		}
		return routed(route, item)
	}
	for _, t := range o.Tables {
		floor := cp.Own.Floor
		if t.Adopted {
			floor = cp.Adopted.Floor
		}
		first := true
		err := feed(ctx, a, t, source.Selection{Tenant: route.Tenant, FromXID: max(r.MissedXID, floor)}, progress, pick, func(chunk []store.Routed) error {
			if first {
				first = false
				a.awaitLeader(ctx, cp.Slot)
			}
			return r.AddMissed(ctx, chunk, &tally)
		})
		if err != nil {
			return err
		}
	}
	result.Missed, result.Dead = tally.Queued, tally.Dead
	result.Notes = append(result.Notes, a.retentionNotes(cp, *r.DisabledAt)...)
	return nil
}

// awaitWriters waits for the transactions that are writing events. One may have committed
// too early for the leader to collect it, and yet be too late for a read of the table.
func (a *Admin) awaitWriters(ctx context.Context, o source.Outbox, progress Progress) error {
	const patience = 30 * time.Second
	open, err := o.Writers(ctx, a.store.Pool())
	for began := time.Now(); err == nil && len(open) > 0; {
		if time.Since(began) > patience {
			return conflict("a transaction that has written events (pid %d; 0 if it is prepared) is still open after %s: "+
				"the endpoint is paused and collects deliveries; resume it again once that has ended", open[0].PID, patience)
		}
		progress.tell(fmt.Sprintf("waiting for the transaction of pid %d", open[0].PID), 0, 0)
		time.Sleep(pollPause)
		var still []source.Writer
		still, err = o.Writers(ctx, a.store.Pool())
		open = slices.DeleteFunc(open, func(w source.Writer) bool { return !slices.Contains(still, w) })
	}
	return err
}

const pollPause = 20 * time.Millisecond

// awaitLeader gives a leader a moment to park the latest events, which the
// read of the table has too. If it does not, they are merely sent twice.
func (a *Admin) awaitLeader(ctx context.Context, slotName string) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if l, err := a.store.Leadership(ctx); err != nil || !l.Held {
		return
	}
	server, err := source.Inspect(ctx, a.store.Pool())
	for slot := (source.Slot{}); err == nil && slot.Confirmed < server.Flushed; time.Sleep(pollPause) {
		slot, err = source.InspectSlot(ctx, a.store.Pool(), slotName)
	}
}
