package admin

import (
	"context"
	"slices"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

const (
	// fewOthers is how many endpoints of other tenants are still worth a line each.
	fewOthers = 10
	// wholePayload is enough bytes to tell one that is too long.
	wholePayload = event.MaxPayload + 1
)

// inquiry is the evidence on one event.
type inquiry struct {
	source.Item // its Event is nil if only attempts or discards are left
	foundIn     string
	erased      bool
	cp          store.Checkpoint
	audience    store.Audience
	store.Reading
	store.Trail

	payloadSize int
	cut         bool // the Event has the start of its payload, or none of it
	// filterLacksPayload means that a verdict is void, since it rests on a filter and the payload is cut.
	filterLacksPayload bool
}

func (in *inquiry) hasRow() bool { return in.foundIn == InTable || in.foundIn == InAdoptedTable }

// inquire reads the row, then how far the relay has come, and then the trail,
// so that an event which is said to have been read has all of its trail.
func (a *Admin) inquire(ctx context.Context, q ShowEvent, payloadBytes int) (*inquiry, error) {
	if a.shared {
		// Each may scan an adopted table, or read a payload of any size.
		select {
		case a.lookups <- struct{}{}:
			defer func() { <-a.lookups }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	o, cp, err := a.tables(ctx)
	if err != nil {
		return nil, err
	}
	in := &inquiry{cp: cp, foundIn: InAttempts}
	for _, t := range slices.Backward(o.Tables) {
		if in.Item, in.payloadSize, err = t.Find(ctx, a.store.Pool(), q.ID, payloadBytes); err != nil {
			return nil, err
		}
		if in.Event != nil {
			if in.foundIn = InTable; t.Adopted {
				in.foundIn = InAdoptedTable
			}
			break
		}
	}
	if in.Reading, err = a.store.Reading(ctx); err != nil {
		return nil, err
	}
	if copied := cp.CopyError(cp.Environment); copied != nil {
		in.Waiting, in.CaughtUp = copied.Error(), false
	}
	if in.Trail, err = a.store.Trail(ctx, q.ID); err != nil {
		return nil, err
	}
	switch {
	case in.hasRow():
		in.erased, err = a.store.Erased(ctx, in.Event, in.Writer)
	case len(in.Unfinished) > 0:
		if in.Event, in.payloadSize, err = a.store.Parcel(ctx, in.Unfinished[0].Parcel, q.ID, payloadBytes); in.Event != nil {
			in.foundIn = InDeliveries
		}
	case len(in.Attempts)+len(in.Discards) == 0:
		err = noEvent(q.ID, cp.PrunedUntil)
	}
	if err != nil {
		return nil, err
	}
	in.cut = in.Event != nil && (payloadBytes == 0 || in.payloadSize > payloadBytes)
	in.audience, err = a.audience(ctx, in, q.Endpoint)
	return in, err
}

func noEvent(id string, prunedUntil time.Time) error {
	pruned := ""
	if !prunedUntil.IsZero() {
		pruned = "; retention has removed history up to " + moment(prunedUntil)
	}
	return notFound("there is no event %.140q: check its id, in which letter case counts, and that its transaction has committed%s", id, pruned)
}

func (a *Admin) audience(ctx context.Context, in *inquiry, only string) (store.Audience, error) {
	if only != "" {
		return a.store.Audience(ctx, []string{only}, nil, -1)
	}
	names := in.names()
	if in.Event == nil {
		return a.store.Audience(ctx, names, nil, -1)
	}
	return a.store.Audience(ctx, names, &in.Event.Tenant, fewOthers)
}

// names lists the endpoints that the trail names.
func (in *inquiry) names() (names []string) {
	for _, u := range in.Unfinished {
		names = append(names, u.Endpoint)
	}
	for _, attempt := range in.Attempts {
		names = append(names, attempt.Endpoint)
	}
	for _, discard := range in.Discards {
		names = append(names, discard.Endpoint)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
