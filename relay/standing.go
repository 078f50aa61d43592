package relay

import (
	"encoding/json"
	"net/http"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/send"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

const (
	// alarmAfter is how long an endpoint that is not down may fail before that is announced.
	alarmAfter = time.Minute
	// announceEvery is the least time between an endpoint's alarms, and between the events for its dead.
	announceEvery = time.Minute
	disableAfter  = 5 * 24 * time.Hour
	// forgetAfter is longer than any wait of the default schedule. A failure after such a gap starts a new count.
	forgetAfter = 36 * time.Hour
)

// standing is what operators are told of a lane, and what decides when it is disabled.
type standing struct {
	failingSince, failedAt time.Time // since the last success
	lastError              string

	alarm          bool // it has been announced as failing
	alarmAt        time.Time
	recovered      bool // since then
	storedFailedAt time.Time
	storedProblem  string

	disable     string // why it is about to be disabled
	disableSent bool

	dead   notice // those not yet announced
	deadAt time.Time
}

// notice is the payload of an operator event.
type notice struct {
	Endpoint     string    `json:"endpoint"`
	Tenant       string    `json:"tenant,omitempty"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	Error        string    `json:"error,omitempty"`
	Count        int       `json:"count,omitempty"`
	EventID      string    `json:"event_id,omitempty"`
}

func loadStanding(row store.Endpoint) (s standing) {
	if row.FailingSince != nil && row.FailedAt != nil {
		s.alarm, s.failingSince, s.failedAt, s.storedFailedAt = true, *row.FailingSince, *row.FailedAt, *row.FailedAt
	}
	return s
}

// restart gives a lane whose settings or state have changed its five days anew.
func (s *standing) restart(now time.Time) {
	if !s.failingSince.IsZero() {
		s.failingSince, s.failedAt, s.storedFailedAt = now, now, time.Time{}
	}
}

func (e *engine) trouble(l *lane) {
	if !l.removed {
		e.troubled[l] = struct{}{}
	}
}

// worsen counts a failure against the lane's standing, and reports whether it is the last straw.
func (e *engine) worsen(d *delivery, r send.Result, now time.Time) (disabled bool) {
	l := d.lane
	if l.failingSince.IsZero() || now.Sub(l.failedAt) > forgetAfter {
		l.failingSince = now
	}
	l.failedAt, l.lastError = now, r.Error
	e.trouble(l)
	switch {
	case !d.to.Stored || d.to != l.endpoint || l.paused():
		return r.Status == http.StatusGone && d.to.Stored
	case r.Status == http.StatusGone:
		e.disableLane(l, "it answered 410 Gone", now)
	case now.Sub(l.failingSince) >= disableAfter:
		e.disableLane(l, "it failed for five days", now)
	default:
		return false
	}
	return true
}

// limitPause keeps a customer who pauses an endpoint, and leaves, from filling the database.
func (e *engine) limitPause(l *lane, now time.Time) {
	if l.Reason == store.ReasonPortal && l.disable == "" && !l.dueAt.IsZero() && now.Sub(l.dueAt) >= disableAfter {
		e.disableLane(l, "its tenant left it paused for five days", now)
	}
}

func (e *engine) disableLane(l *lane, reason string, now time.Time) {
	l.disable, l.disableSent = reason, false
	e.trouble(l)
	e.log.Error("endpoint is disabled; fix it, then run `outbox-relay endpoints resume`", zap.String("endpoint", l.Name), zap.String("reason", l.disable))
	e.shedWaiting(l, now, every)
	signal(e.news)
}

func (e *engine) noteDeath(d *delivery) {
	// An event about the death of such an event could go on for ever.
	if l := d.lane; !event.ForOperators(d.Event.Type) && !d.dropped {
		l.dead = notice{Count: l.dead.Count + 1, EventID: d.Event.ID, Error: d.LastError}
		e.trouble(l)
	}
}

// standings returns what has to be stored of the troubled lanes, and takes it as stored. It locks.
func (e *engine) standings(now time.Time, last bool) (list []store.Standing) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for l := range e.troubled {
		if last {
			l.deadAt = time.Time{} // nobody else knows of these
		}
		if s, changed := e.review(l, now); changed {
			list = append(list, s)
		}
		if l.failingSince.IsZero() && l.dead.Count == 0 {
			delete(e.troubled, l)
		}
	}
	return list
}

func (e *engine) review(l *lane, now time.Time) (s store.Standing, changed bool) {
	s = store.Standing{Name: l.Name, ID: l.ID, Revision: l.Revision, Problem: l.problem}
	changed, l.storedProblem = l.problem != l.storedProblem, l.problem
	announce := func(eventType string, n notice) {
		n.Endpoint, n.Tenant = l.Name, l.Tenant
		payload, _ := json.Marshal(n)
		// The tenant keeps news of one tenant's endpoint from another's.
		ev := event.Event{Type: eventType, Key: "outbox.endpoint:" + l.Name, Tenant: l.Tenant, Payload: payload}
		if e.router.Load().subscribed(&ev) {
			s.Events, changed = append(s.Events, ev), true
		}
	}

	if l.recovered {
		l.alarm, l.recovered, changed = false, false, true
		announce(event.EndpointRecovered, notice{})
	}
	lasting := !l.failingSince.IsZero() && (l.down || l.failedAt.Sub(l.failingSince) >= alarmAfter)
	if lasting && !l.alarm && now.Sub(l.alarmAt) >= announceEvery {
		l.alarm, l.alarmAt, changed = true, now, true
		announce(event.EndpointFailing, notice{FailingSince: l.failingSince.UTC(), Error: l.lastError})
	}
	if l.dead.Count > 0 && now.Sub(l.deadAt) >= announceEvery {
		announce(event.DeliveryDead, l.dead)
		l.dead, l.deadAt = notice{}, now
	}
	if l.disable != "" && !l.disableSent {
		s.Disable, l.disableSent, changed = l.disable, true, true
		l.alarm, l.failingSince = false, time.Time{}
		announce(event.EndpointDisabled, notice{Error: l.disable})
	}
	if l.alarm && (changed || l.failedAt.Sub(l.storedFailedAt) > time.Hour) {
		s.FailingSince, s.FailedAt, l.storedFailedAt, changed = l.failingSince, l.failedAt, l.failedAt, true
	}
	return s, changed
}
