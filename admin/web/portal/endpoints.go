package portal

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
	"github.com/outbox-relay/outbox-relay/signer"
)

// endpoint is an endpoint as the templates take it.
type endpoint struct {
	admin.TenantEndpoint
	At   string // its first page
	Tabs []ui.Tab
}

// Is compares its standing with any of these.
func (e endpoint) Is(standings ...string) bool { return slices.Contains(standings, string(e.Standing)) }

// Standard reports whether its requests have the headers of Standard Webhooks.
func (e endpoint) Standard() bool { return e.Dialect == signer.Standard || e.Dialect == signer.Svix }

// Takes says which events it gets.
func (e endpoint) Takes() string {
	if slices.Contains(e.Types, "*") {
		return "All events"
	}
	return strings.Join(e.Types, ", ")
}

func (v *visit) view(e admin.TenantEndpoint) endpoint {
	at := v.site.Link("endpoints", e.Name)
	failed := "Failed"
	if e.Dead > 0 {
		failed += " (" + upTo(e.Dead) + ")"
	}
	tabs := []ui.Tab{
		{Label: "Attempts", URL: at}, {Label: failed, URL: at + "/failed"}, {Label: "Signing", URL: at + "/signing"}, {Label: "Settings", URL: at + "/edit"},
	}
	for i := range tabs {
		tabs[i].Current = tabs[i].URL == v.r.URL.Path
	}
	return endpoint{e, at, tabs}
}

// endpoint reads the one in the path.
func (v *visit) endpoint() (endpoint, error) {
	e, err := v.tenant.Endpoint(v.ctx(), v.name)
	return v.view(e), err
}

func (v *visit) endpoints() error {
	page, err := v.tenant.Endpoints(v.ctx(), v.r.URL.Query().Get("after"))
	if err != nil {
		return err
	}
	data := struct {
		Endpoints []endpoint
		Pager     ui.Pager
		Ends      time.Time
	}{Ends: v.tenant.Grant().Expires, Pager: ui.NewPager(v.r, page.Next)}
	for _, e := range page.Endpoints {
		data.Endpoints = append(data.Endpoints, v.view(e))
	}
	v.page.Live = len(data.Endpoints) > 0
	return v.show(http.StatusOK, "endpoints", "Endpoints", data)
}
