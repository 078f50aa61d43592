package console

import (
	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

type endpointsPage struct {
	Search, Tenant, State string
	Endpoints             []admin.Glance
	Pager                 ui.Pager
}

func (v *visit) endpoints() error {
	p := endpointsPage{Search: v.query("q"), Tenant: v.query("tenant"), State: v.query("state")}
	q := store.EndpointQuery{Search: p.Search, Tenant: p.Tenant, After: v.query("after"), Limit: pageSize}
	if q.Failing, q.WithProblem = p.State == "failing", p.State == "blocked"; !q.Failing && !q.WithProblem {
		q.State = store.State(p.State)
	}
	found, err := v.Admin.ListEndpoints(v.r.Context(), q)
	if err != nil {
		return err
	}
	if p.Endpoints, err = v.Admin.WithWork(v.r.Context(), found.Endpoints); err != nil {
		return err
	}
	p.Pager = ui.NewPager(v.r, found.Next)
	return v.showLive("endpoints", "Endpoints", p)
}

type endpointPage struct {
	admin.Glance
	Stored bool
	Jobs   []store.Job
	Views  []ui.Tab
	// One of these is listed.
	View       string
	Attempts   []store.ListedAttempt
	Deliveries []store.Unfinished
	Pager      ui.Pager
}

func (v *visit) endpoint() (err error) {
	ctx, name := v.r.Context(), v.r.PathValue("name")
	p := endpointPage{Stored: name != endpoint.DefaultName, View: v.query("show"), Views: v.views("show", "Attempts", "", "Failures", "failed", "Pending", "pending")}
	if p.Glance, err = v.Admin.GlanceAt(ctx, name); err != nil {
		return err
	}
	if p.Jobs, err = v.jobs(name); err != nil {
		return err
	}
	if p.View == "pending" {
		found, err := v.Admin.NextDue(ctx, name, v.paging())
		if err != nil {
			return err
		}
		p.Deliveries, p.Pager = found.Deliveries, ui.NewPager(v.r, found.Next)
	} else {
		found, err := v.Admin.ListAttempts(ctx, admin.AttemptQuery{Endpoint: name, Failed: p.View == "failed", Paging: v.paging()})
		if err != nil {
			return err
		}
		p.Attempts, p.Pager = found.Attempts, ui.NewPager(v.r, found.Next)
	}
	return v.showLive("endpoint", name, p)
}
