package admin

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/store"
	"github.com/outbox-relay/outbox-relay/signer"
)

// TenantEvent is what became of an event at one of a tenant's endpoints.
type TenantEvent struct {
	Endpoint TenantEndpoint
	ID, Type string
	// CreatedAt is zero where it is not known.
	CreatedAt time.Time
	// State is delivered, pending, failed or dropped.
	State         string
	NextAttemptAt *time.Time
	Attempts      []TenantAttempt // newest first
	// Kept means that the event is still stored. Body is then the start of its request's, once one was made.
	Kept bool
	Body string
	Cut  bool
}

const (
	shownPayload  = 64 << 10
	shownAttempts = 50
)

// Event describes an event that the endpoint has a record of.
func (t *Tenant) Event(ctx context.Context, name, id string) (d TenantEvent, err error) {
	row, err := t.own(ctx, name)
	if err != nil {
		return d, err
	}
	trail, e, err := t.trail(ctx, row, id, shownPayload+1)
	if err != nil {
		return d, err
	}
	d = TenantEvent{Endpoint: t.describe(row), ID: id, Type: e.Type, CreatedAt: e.CreatedAt, State: "dropped", Kept: e.ID != ""}
	for _, a := range trail.Attempts {
		d.Attempts = append(d.Attempts, tenantAttempt(id, a))
	}
	switch pending := slices.IndexFunc(trail.Unfinished, func(u store.Unfinished) bool { return !isDead(u) }); {
	case pending >= 0:
		d.State, d.NextAttemptAt = "pending", trail.Unfinished[pending].NextAttemptAt
	case len(trail.Unfinished) > 0:
		d.State = "failed"
	case slices.ContainsFunc(trail.Attempts, store.PastAttempt.Succeeded):
		d.State = "delivered"
	}
	// What was never sent may be something that the operator's filter, or its time, holds back.
	if sent := len(d.Attempts) > 0 || slices.ContainsFunc(trail.Unfinished, wasTried); d.Kept && sent {
		d.Body, d.Cut, err = t.body(row, e)
	}
	return d, err
}

func isDead(u store.Unfinished) bool   { return u.State == "dead" }
func wasTried(u store.Unfinished) bool { return u.Attempts > 0 }

// trail starts from the endpoint's own records, so that no other id can be told from one that never was.
// The event is zero if it is no longer stored.
func (t *Tenant) trail(ctx context.Context, row store.PortalEndpoint, id string, payloadBytes int) (trail store.Trail, e event.Event, err error) {
	if id == "" || !isLine(id, maxType) {
		return trail, e, errNoSuchEvent
	}
	if trail, err = t.admin.store.TrailAt(ctx, id, row.Name, row.CreatedAt, shownAttempts); err != nil {
		return trail, e, err
	}
	if len(trail.Attempts) == 0 && !slices.ContainsFunc(trail.Unfinished, func(u store.Unfinished) bool { return isDead(u) || wasTried(u) }) {
		return trail, e, errNoSuchEvent
	}
	found, err := t.peek(ctx, row.Name, []string{id}, payloadBytes)
	if e = found[id]; event.ForOperators(e.Type) {
		err = errNoSuchEvent
	}
	return trail, e, err
}

// peek finds those of the events that are the tenant's: an id may since have gone to another's.
func (t *Tenant) peek(ctx context.Context, name string, ids []string, payloadBytes int) (map[string]event.Event, error) {
	byID := map[string]event.Event{}
	if len(ids) == 0 {
		return byID, nil
	}
	o, _, err := t.admin.tables(ctx)
	if err != nil {
		return nil, err
	}
	take := func(found []event.Event, failed error) {
		for _, e := range found {
			byID[e.ID] = e
		}
		ids, err = slices.DeleteFunc(ids, func(id string) bool { return byID[id].ID != "" }), failed
	}
	take(t.admin.store.PeekParcels(ctx, t.grant.Tenant, name, ids, payloadBytes))
	for _, table := range slices.Backward(o.Tables) {
		if err == nil {
			take(table.Peek(ctx, t.admin.store.Pool(), t.grant.Tenant, ids, payloadBytes))
		}
	}
	return byID, err
}

// body puts a payload in the endpoint's envelope, as each attempt did.
func (t *Tenant) body(row store.PortalEndpoint, e event.Event) (text string, cut bool, err error) {
	def, err := t.definition(row)
	if err != nil {
		return "", false, err
	}
	ep, err := def.Endpoint()
	if err != nil {
		return "", false, err
	}
	body := bytes.Join(ep.Signer(time.Now()).AppendBody(nil, signer.Message{ID: e.ID, Type: e.Type, CreatedAt: e.CreatedAt}, e.Payload), nil)
	if cut = len(e.Payload) > shownPayload; cut {
		body = body[:shownPayload]
	}
	return strings.ToValidUTF8(string(body), "\uFFFD"), cut, nil
}
