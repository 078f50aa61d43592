package portal

import (
	"net/http"
	"strings"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

func (v *visit) attempts() error {
	e, err := v.endpoint()
	if err != nil {
		return err
	}
	query := v.r.URL.Query()
	failed := query.Get("show") == "failed"
	page, err := v.tenant.Attempts(v.ctx(), v.name, failed, query.Get("after"))
	if err != nil {
		return err
	}
	v.page.Live = true
	return v.show(http.StatusOK, "attempts", "Attempts", struct {
		Endpoint endpoint
		Attempts []admin.TenantAttempt
		Failed   bool
		Views    []ui.Tab
		Pager    ui.Pager
	}{e, page.Attempts, failed, []ui.Tab{
		{Label: "All", URL: e.At, Current: !failed}, {Label: "Errors", URL: e.At + "?show=failed", Current: failed},
	}, ui.NewPager(v.r, page.Next)})
}

func (v *visit) failures() error {
	e, err := v.endpoint()
	if err != nil {
		return err
	}
	page, err := v.tenant.Failures(v.ctx(), v.name, v.r.URL.Query().Get("after"))
	if err != nil {
		return err
	}
	v.page.Live = true
	return v.show(http.StatusOK, "failed", "Failed events", struct {
		Endpoint endpoint
		Failures []admin.TenantFailure
		Pager    ui.Pager
	}{e, page.Failures, ui.NewPager(v.r, page.Next)})
}

// findEvent takes the search box's id to the event's page.
func (v *visit) findEvent() error {
	id := strings.TrimSpace(v.r.URL.Query().Get("id"))
	if _, err := v.tenant.Event(v.ctx(), v.name, id); err != nil {
		return err
	}
	http.Redirect(v.w, v.r, v.at("events", id), http.StatusSeeOther)
	return nil
}

func (v *visit) event() error {
	e, err := v.tenant.Event(v.ctx(), v.name, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	v.page.Live = e.State == "pending"
	return v.show(http.StatusOK, "event", "Event "+e.ID, struct {
		Endpoint endpoint
		Event    admin.TenantEvent
	}{v.view(e.Endpoint), e})
}
