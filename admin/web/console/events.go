package console

import (
	"errors"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

type eventsPage struct {
	ID string
	store.EventFilter
	Missing string // why the id found nothing
	Events  []admin.Event
	Pager   ui.Pager
}

func (v *visit) events() error {
	p := eventsPage{ID: v.query("id"), EventFilter: store.EventFilter{Key: v.query("key"), Type: v.query("type"), Tenant: v.query("tenant")}}
	if p.ID != "" {
		_, err := v.Admin.ShowEvent(v.r.Context(), admin.ShowEvent{ID: p.ID})
		if errors.Is(err, admin.ErrNotFound) {
			p.Missing = ui.Sentence(err.Error())
			return v.show(http.StatusOK, "events", "Events", p)
		} else if err == nil {
			http.Redirect(v.w, v.r, v.site.Link("events", p.ID), http.StatusSeeOther)
		}
		return err
	}
	found, err := v.Admin.ListEvents(v.r.Context(), admin.EventQuery{EventFilter: p.EventFilter, Paging: v.paging()})
	if err != nil {
		return err
	}
	p.Events, p.Pager = found.Events, ui.NewPager(v.r, found.Next)
	// A search of an adopted table may have no index, and must not be repeated unasked.
	v.page.Live = !slices.ContainsFunc(p.Events, func(e admin.Event) bool { return e.FoundIn == admin.InAdoptedTable }) &&
		(len(p.Events) > 0 || p.EventFilter == store.EventFilter{})
	return v.show(http.StatusOK, "events", "Events", p)
}

// These keep an event's page small.
const (
	mostVerdicts = 20
	mostAttempts = 30
	mostPayload  = 64 << 10
)

type eventPage struct {
	admin.EventDetail
	Only     string // the one endpoint that was asked for
	Size     int64  // of the payload
	Large    bool
	Outcomes []outcome
	// Unsubscribed endpoints get a line each. Unlisted counts those that get none.
	Unsubscribed []admin.Verdict
	Unlisted     int
}

// outcome is a verdict with its latest attempts.
type outcome struct {
	admin.Verdict
	Earlier int
	Request *admin.Request
}

// CanReplay leaves out what is on its way, and what has nowhere to go.
func (o outcome) CanReplay() bool {
	return !o.Removed && slices.Contains([]string{"delivered", "dead", "discarded"}, o.Verdict.Verdict)
}

func (v *visit) event() (err error) {
	ctx := v.r.Context()
	p := eventPage{Only: v.query("endpoint")}
	if p.EventDetail, err = v.Admin.ShowEvent(ctx, admin.ShowEvent{ID: v.r.PathValue("id"), Endpoint: p.Only, Payload: true, Most: mostPayload + utf8.UTFMax}); err != nil {
		return err
	}
	if v.role < web.Operator {
		p.Headers = nil // they may hold credentials
	}
	p.Size = int64(p.PayloadSize)
	p.Large, p.Unlisted = p.Size > mostPayload, p.OtherEndpoints+max(0, len(p.Endpoints)-mostVerdicts)
	for _, verdict := range p.Endpoints[:min(len(p.Endpoints), mostVerdicts)] {
		if verdict.Verdict == "not_subscribed" {
			p.Unsubscribed = append(p.Unsubscribed, verdict)
			continue
		}
		o := outcome{Verdict: verdict, Earlier: max(0, len(verdict.Attempts)-mostAttempts)}
		if o.Attempts = o.Attempts[o.Earlier:]; len(o.Attempts) > 0 && !o.Removed && !p.Large {
			// The page is of use without it.
			if request, err := v.Admin.RequestFor(ctx, o.Endpoint, p.EventDetail); err == nil {
				o.Request = &request
			}
		}
		p.Outcomes = append(p.Outcomes, o)
	}
	// At each refresh, Postgres would read the whole payload.
	v.page.Live = !p.Large
	return v.show(http.StatusOK, "event", "Event "+p.ID, p)
}
