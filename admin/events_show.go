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
)

// ShowEvent asks what became of an event.
type ShowEvent struct {
	ID       string
	Endpoint string // empty: all
	Payload  bool   // include it, and the event's headers
	Most     int    // bytes of the payload; 0: all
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
	// PayloadSize is that of the whole, of which Payload may be the start.
	PayloadSize int `json:"-"`
}

// ShowEvent needs no key.
func (a *Admin) ShowEvent(ctx context.Context, q ShowEvent) (d EventDetail, err error) {
	if q.ID = strings.TrimSpace(q.ID); q.ID == "" {
		return d, invalid("id", "is empty")
	}
	if err := errors.Join(checkText("id", q.ID), checkText("endpoint", q.Endpoint)); err != nil {
		return d, err
	}
	shown := 0
	if q.Payload {
		shown = cmp.Or(q.Most, wholePayload)
	}
	// A payload may have 25 MiB, so more of it than is shown is read only for a filter.
	var in *inquiry
	for _, payloadBytes := range []int{shown, wholePayload} {
		if in, err = a.inquire(ctx, q, payloadBytes); err != nil {
			return d, err
		}
		if d.Endpoints, d.OtherEndpoints = in.verdicts(), in.audience.Others; !in.filterLacksPayload {
			break
		}
	}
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
		d.Payload, d.PayloadSize = new(string(e.Payload[:min(len(e.Payload), shown)])), in.payloadSize
		if json.Valid(e.Headers) {
			d.Headers = e.Headers
		}
	}
	return d, nil
}
