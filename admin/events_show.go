package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// ShowEvent asks what became of an event.
type ShowEvent struct {
	ID       string
	Endpoint string // empty: all
	Payload  bool   // include it, and the event's headers
}

// EventDetail is an event, and what became of it at each endpoint.
type EventDetail struct {
	Event
	DeliverAt *time.Time `json:"deliver_at"`
	Endpoints []Verdict  `json:"endpoints"`
	// OtherEndpoints counts those left out: other tenants' or, if its tenant is no longer known, all with no record of it.
	OtherEndpoints int `json:"other_endpoints"`

	Headers json.RawMessage `json:"headers,omitempty"`
	// Payload is text, so that its bytes survive, and since an adopted table's may not be JSON.
	Payload *string `json:"payload,omitempty"`
}

// fewOthers is how many endpoints of other tenants are still worth a line each.
const fewOthers = 10

// ShowEvent needs no key.
func (a *Admin) ShowEvent(ctx context.Context, q ShowEvent) (d EventDetail, err error) {
	if q.ID = strings.TrimSpace(q.ID); q.ID == "" {
		return d, invalid("id", "is empty")
	}
	if err := errors.Join(checkText("id", q.ID), checkText("endpoint", q.Endpoint)); err != nil {
		return d, err
	}
	in, err := a.inquire(ctx, q.ID)
	if err != nil {
		return d, err
	}
	audience, err := a.audience(ctx, in, q.Endpoint)
	if err != nil {
		return d, err
	}
	d.Endpoints, d.OtherEndpoints = in.verdicts(audience), audience.Others
	if q.Endpoint != "" {
		d.Endpoints, d.OtherEndpoints = slices.DeleteFunc(d.Endpoints, func(v Verdict) bool { return v.Endpoint != q.Endpoint }), 0
		if len(d.Endpoints) == 0 {
			return d, noEndpoint(q.Endpoint)
		}
	}

	e := cmp.Or(in.Event, &event.Event{ID: q.ID})
	at := e.CreatedAt
	if at.IsZero() && !in.hasRow() && len(in.Attempts) > 0 {
		at = in.Attempts[0].StartedAt
	}
	d.Event = describeEvent(event.Summary{ID: q.ID, Type: e.Type, Key: e.Key, Tenant: e.Tenant, At: at}, in.foundIn)
	d.DeliverAt = orNil(e.DeliverAt.UTC())
	if q.Payload && in.Event != nil {
		if d.Payload = new(string(e.Payload)); json.Valid(e.Headers) {
			d.Headers = e.Headers
		}
	}
	return d, nil
}

// inquiry is the evidence on one event.
type inquiry struct {
	source.Item // its Event is nil if only attempts or discards are left
	foundIn     string
	erased      bool
	cp          store.Checkpoint
	store.Reading
	store.Trail
}

func (in *inquiry) hasRow() bool { return in.foundIn == InTable || in.foundIn == InAdoptedTable }

// inquire reads the row, then how far the relay has come, and then the trail,
// so that an event which is said to have been read has all of its trail.
func (a *Admin) inquire(ctx context.Context, id string) (*inquiry, error) {
	if a.shared {
		// Each takes a connection beside the pool's, and reads a payload of any size.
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
		err := source.Read(ctx, a.store.Pool(), t, source.Selection{ID: id}, func(items []source.Item, _ int64) error {
			if len(items) > 0 {
				if in.Item, in.foundIn = items[len(items)-1], InTable; t.Adopted {
					in.foundIn = InAdoptedTable
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if in.hasRow() {
			break
		}
	}
	if in.Reading, err = a.store.Reading(ctx); err != nil {
		return nil, err
	}
	if copied := cp.CopyError(cp.Environment); copied != nil {
		in.Waiting, in.CaughtUp = copied.Error(), false
	}
	if in.Trail, err = a.store.Trail(ctx, id); err != nil {
		return nil, err
	}
	switch {
	case in.hasRow():
		in.erased, err = a.store.Erased(ctx, in.Event, in.Writer)
	case len(in.Unfinished) > 0:
		if in.Event, err = a.store.Parcel(ctx, in.Unfinished[0].Parcel, id); in.Event != nil {
			in.foundIn = InDeliveries
		}
	case len(in.Attempts)+len(in.Discards) == 0:
		err = noEvent(id, cp.PrunedUntil)
	}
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
