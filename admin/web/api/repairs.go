package api

import (
	"context"
	"errors"
	"time"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web"
)

func (s *server) addRepairs() {
	addJob(s, route{method: "POST", path: "/endpoints/{name}/resume", id: "resume-endpoint", summary: "Send to an endpoint again, with what it missed"}, s.resume)
	addJob(s, route{method: "DELETE", path: "/endpoints/{name}", id: "remove-endpoint", summary: "Delete an endpoint and its unfinished deliveries"}, s.remove)
	addJob(s, route{method: "POST", path: "/endpoints/{name}/replay", id: "replay", summary: "Send dead deliveries or past events again"}, s.replay)
	addJob(s, route{method: "POST", path: "/endpoints/{name}/discard", id: "discard", summary: "Give up unfinished deliveries"}, s.discard)
	addJob(s, route{method: "POST", path: "/erase", id: "erase", summary: "Delete all that is kept of an event, a key or a tenant"}, s.erase)
}

// Rehearsal is in the body of each repair.
type Rehearsal struct {
	DryRun bool `json:"dry_run,omitempty" doc:"Count what would be done, and change nothing."`
}

type resumeRequest struct {
	SkipMissed bool `json:"skip_missed,omitempty" doc:"Don't send a disabled endpoint what it missed."`
}

type resumeInput struct {
	Named
	JobOptions
	Body *resumeRequest
}

func (s *server) resume(in *resumeInput) (any, work[admin.Resumed], error) {
	body := orZero(in.Body)
	return body, func(ctx context.Context, p admin.Progress) (admin.Resumed, error) {
		return s.Admin.ResumeEndpoint(ctx, in.Name, body.SkipMissed, p)
	}, nil
}

type removeInput struct {
	Named
	JobOptions
}

func (s *server) remove(in *removeInput) (any, work[admin.Removed], error) {
	return nil, web.Work(s.Admin.RemoveEndpoint, in.Name), nil
}

type replayRequest struct {
	Dead  bool   `json:"dead,omitempty" doc:"Its dead deliveries. Give exactly one of dead, event and since."`
	Event string `json:"event,omitempty" doc:"One event's id, even if it was delivered."`
	Since string `json:"since,omitempty" doc:"The events created from then on: RFC 3339, a date in UTC, or an age such as 2h or 3d."`
	Until string `json:"until,omitempty" doc:"With since: only those created before then."`
	Rehearsal
}

type replayInput struct {
	Named
	JobOptions
	Body replayRequest
}

func (s *server) replay(in *replayInput) (any, work[admin.Replayed], error) {
	b, now := in.Body, time.Now()
	since, errSince := admin.ParseTime("since", b.Since, now)
	until, errUntil := admin.ParseTime("until", b.Until, now)
	q := admin.Replay{Endpoint: in.Name, Dead: b.Dead, Event: b.Event, Since: since, Until: until, DryRun: b.DryRun}
	return b, web.Work(s.Admin.Replay, q), errors.Join(errSince, errUntil)
}

type discardRequest struct {
	Dead  bool   `json:"dead,omitempty" doc:"Its dead deliveries. Give exactly one of dead, event and all."`
	Event string `json:"event,omitempty" doc:"That of the event with this id."`
	All   bool   `json:"all,omitempty" doc:"All that are pending or dead."`
	Rehearsal
}

type discardInput struct {
	Named
	JobOptions
	Body discardRequest
}

func (s *server) discard(in *discardInput) (any, work[admin.Discarded], error) {
	b := in.Body
	return b, web.Work(s.Admin.Discard, admin.Discard{Endpoint: in.Name, Dead: b.Dead, Event: b.Event, All: b.All, DryRun: b.DryRun}), nil
}

type eraseRequest struct {
	Event  string `json:"event,omitempty" doc:"One event's id. Give exactly one of event, key and tenant."`
	Key    string `json:"key,omitempty" doc:"The events with this key, in every tenant."`
	Tenant string `json:"tenant,omitempty" doc:"This tenant's events and endpoints."`
	Rehearsal
}

type eraseInput struct {
	JobOptions
	Body eraseRequest
}

func (s *server) erase(in *eraseInput) (any, work[admin.Erased], error) {
	b := in.Body
	return b, web.Work(s.Admin.Erase, admin.Erase{Event: b.Event, Key: b.Key, Tenant: b.Tenant, DryRun: b.DryRun}), nil
}
