package api

import (
	"context"
	"fmt"
	"time"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Paging chooses a page of any list.
type Paging struct {
	Limit int    `query:"limit" default:"50" minimum:"1" maximum:"1000" doc:"The most to list."`
	After string `query:"after" doc:"The next of the page before."`
}

func (s *server) addStatus() {
	add(s, route{method: "GET", path: "/status", id: "show-status", summary: "Show the leader, the lag and the unfinished work"},
		func(ctx context.Context, _ *struct{}) (store.Status, error) { return s.Admin.Status(ctx) })
}

func (s *server) addHistory() {
	op := add(s, route{method: "GET", path: "/events", id: "list-events", summary: "List events, newest first"}, s.listEvents)
	op.Description = "A page may be short, or empty, and still have a next."
	add(s, route{method: "GET", path: "/events/{id}", id: "show-event", summary: "Show what became of an event at each endpoint, with every attempt"}, s.showEvent)
	add(s, route{method: "GET", path: "/deliveries", id: "list-deliveries", summary: "List the pending and dead deliveries, newest first"}, s.listDeliveries)
	op = add(s, route{method: "GET", path: "/endpoints/{name}/attempts", id: "list-attempts", summary: "List an endpoint's attempts, newest first"}, s.listAttempts)
	op.Description = "A page of failures may be short, or empty, and still have a next."
}

type listEventsInput struct {
	Tenant string `query:"tenant" doc:"Only this tenant's."`
	Key    string `query:"key" doc:"Only those with this key."`
	Type   string `query:"type" doc:"Only those of exactly this type."`
	Since  string `query:"since" doc:"Only those created since a time (2026-03-01T12:00:00Z), a date or an age (2h, 3d)."`
	Paging
}

func (s *server) listEvents(ctx context.Context, in *listEventsInput) (admin.EventPage, error) {
	since, err := admin.ParseTime("since", in.Since, time.Now())
	if err != nil {
		return admin.EventPage{}, err
	}
	return s.Admin.ListEvents(ctx, admin.EventQuery{
		EventFilter: store.EventFilter{Tenant: in.Tenant, Key: in.Key, Type: in.Type, Since: since}, Paging: admin.Paging(in.Paging),
	})
}

// maxPayload guards the relay's memory, of which encoding takes several times a payload's size.
const maxPayload = 1 << 20

type showEventInput struct {
	ID       string `path:"id" doc:"The event's id."`
	Endpoint string `query:"endpoint" doc:"Only this endpoint's verdict."`
	Payload  bool   `query:"payload" doc:"Also give the payload, of up to 1 MiB, and, unless the token is read-only, the event's headers."`
}

func (s *server) showEvent(ctx context.Context, in *showEventInput) (admin.EventDetail, error) {
	e, err := s.Admin.ShowEvent(ctx, admin.ShowEvent{ID: in.ID, Endpoint: in.Endpoint, Payload: in.Payload, Most: maxPayload})
	if e.PayloadSize > maxPayload {
		return admin.EventDetail{}, &admin.Invalid{Field: "payload", Err: fmt.Errorf(
			"has %d bytes, and the API gives at most %d: read it with `outbox-relay events show --payload`", e.PayloadSize, maxPayload)}
	}
	if roleOf(ctx) < web.Operator {
		e.Headers = nil // they may hold a receiver's credentials
	}
	return e, err
}

type listDeliveriesInput struct {
	Endpoint string `query:"endpoint" doc:"Only this endpoint's."`
	Dead     bool   `query:"dead" doc:"Only the dead."`
	Paging
}

func (s *server) listDeliveries(ctx context.Context, in *listDeliveriesInput) (admin.DeliveryPage, error) {
	return s.Admin.ListDeliveries(ctx, admin.DeliveryQuery{Endpoint: in.Endpoint, Dead: in.Dead, Paging: admin.Paging(in.Paging)})
}

type listAttemptsInput struct {
	Named
	Failed bool `query:"failed" doc:"Only the failures."`
	Paging
}

func (s *server) listAttempts(ctx context.Context, in *listAttemptsInput) (admin.AttemptPage, error) {
	return s.Admin.ListAttempts(ctx, admin.AttemptQuery{Endpoint: in.Name, Failed: in.Failed, Paging: admin.Paging(in.Paging)})
}
