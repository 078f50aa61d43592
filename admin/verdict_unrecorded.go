package admin

import (
	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// judge explains why an endpoint has no record of an event. The relay stores
// nothing about an endpoint that it passes over, so this routes the event again, by the settings of today.
type judge struct {
	*inquiry
	subject endpoint.Subject
	routes  map[[2]string]parsedRoute // by types and filter, which many endpoints share
}

type parsedRoute struct {
	endpoint.Route
	err error
}

func (j *judge) withoutRecord(v *Verdict, row store.Endpoint) {
	if j.Event == nil {
		v.is("unknown", "row_gone", "its row is gone, and this endpoint has no record of it")
		return
	}
	if j.passesOver(v, row) {
		return
	}
	created, marks := j.Event.CreatedAt, j.cp.Own
	if j.Adopted {
		marks = j.cp.Adopted
	}
	later := row.Name != endpoint.DefaultName && row.CreatedAt.After(created)
	missedFrom, missing := j.audience.MissedFrom[row.Name]
	// All of an event's deliveries are recorded in one commit.
	read := j.CaughtUp || len(j.Unfinished)+len(j.Attempts)+len(j.Discards) > 0 || j.cp.SameXIDs && j.Writer < marks.Horizon
	switch {
	case j.erased:
		v.is("discarded", "erased", "it was erased")
	case j.hasRow() && !row.Existed(j.Writer, created) && !later:
		v.is("missed", "skipped", "the endpoint was disabled, and was resumed without what it had missed")
	case later && (j.hasRow() && !row.Existed(j.Writer, created) || read && !created.IsZero() && !j.pruned()):
		v.is("not_subscribed", "created_later", "the endpoint was created later, at %s", moment(row.CreatedAt))
	case j.pruned():
		v.is("unknown", "pruned", "retention has removed history up to %s", moment(j.cp.PrunedUntil))
	case j.hasRow() && j.cp.SameXIDs && j.Writer < marks.Floor:
		v.is("not_subscribed", "before_start", "it was written before the relay was told to start")
	case missing && (!j.hasRow() || j.Writer >= missedFrom):
		v.is("missed", "endpoint_disabled", "the endpoint was disabled: `outbox-relay endpoints resume %s` sends what it missed", row.Name)
	case !read:
		v.Verdict = "not_yet_read"
		if j.obstacles(v, row); j.cp.Healing && j.Running {
			v.because("healing", "the relay is scanning the table")
		}
	default:
		v.is("not_subscribed", "changed", "it was not for this endpoint when it was read, though today's settings would take it")
	}
}

// pruned reports whether the event's record may be gone. One in the relay's own table never is.
func (j *judge) pruned() bool {
	if j.foundIn == InTable || j.cp.PrunedUntil.IsZero() {
		return false
	}
	if !j.hasRow() {
		return !j.Event.CreatedAt.After(j.cp.PrunedUntil)
	}
	return j.cp.Forgot(j.Writer, j.Event.CreatedAt)
}

// passesOver gives the verdict if the endpoint's route does not take the event.
func (j *judge) passesOver(v *Verdict, row store.Endpoint) bool {
	if !(endpoint.Route{Tenant: row.Tenant}).Admits(j.Event.Tenant) {
		v.is("not_subscribed", "tenant", "it is for tenant %s", row.Tenant)
		return true
	}
	settings := [2]string{row.Types, row.Filter}
	route, known := j.routes[settings]
	if !known {
		route.Route, route.err = endpoint.ParseRoute("", row.Types, row.Filter)
		j.routes[settings] = route
	}
	if route.err != nil {
		return false // the relay takes every event for it, and records it as dead
	}
	if !route.Subscribes(j.Event) {
		v.is("not_subscribed", "type", "its types are %s", row.Types)
		return true
	}
	if route.Filter != nil && j.cut {
		j.filterLacksPayload = true
		return false
	}
	if takes, _ := route.Takes(&j.subject); !takes {
		v.is("not_subscribed", "filter", "its filter is false: %s", row.Filter)
		return true
	}
	return false
}
