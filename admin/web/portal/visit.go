package portal

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

// visit is one request with a valid link.
type visit struct {
	w      http.ResponseWriter
	r      *http.Request
	tenant *admin.Tenant
	site   *ui.Site // the tenant's part
	page   ui.Page
	log    *zap.Logger
	name   string // of the endpoint in the path, if there is one
}

func (v *visit) ctx() context.Context { return v.r.Context() }

// at is the address of one of the endpoint's pages.
func (v *visit) at(segments ...string) string {
	return v.site.Link(append([]string{"endpoints", v.name}, segments...)...)
}

func (v *visit) show(status int, file, title string, data any) error {
	v.page.Title, v.page.Data, v.page.Notice = title, data, v.site.TakeNotice(v.w, v.r, ui.Key(v.page.CSRF))
	if v.page.Notice != nil && v.page.Notice.Tone == "" {
		v.page.Notice = nil
	}
	v.site.Render(v.w, status, file, v.page)
	return nil
}

// done ends an action that worked. With no tone, the next page has no notice.
func (v *visit) done(to, tone string, lines ...string) error {
	v.record()
	v.site.Redirect(v.w, v.r, ui.Key(v.page.CSRF), to, ui.Notice{Tone: tone, Lines: lines})
	return nil
}

// record logs the route's pattern, which holds nothing of the visitor's.
func (v *visit) record() {
	v.log.Info("a tenant acted in the portal", zap.String("route", v.r.Pattern), zap.String("endpoint", v.name))
}

// fail shows a refusal's text, and no other error's.
func (v *visit) fail(err error) {
	refusal, ok := errors.AsType[*admin.Refusal](err)
	if !ok {
		if !errors.Is(err, context.Canceled) {
			v.log.Warn("a request to the portal failed", zap.String("route", v.r.Pattern), zap.Error(err))
		}
		v.site.Problem(v.w, http.StatusServiceUnavailable, v.page, "This did not work",
			"The fault is on our side, and no event is lost by it. Try again in a moment, and ask your provider's support if it goes on.")
		return
	}
	status, title := v.statusOf(refusal), "That can't be done"
	switch {
	case refusal.Missing:
		title = "Not found"
	case refusal.Wait > 0:
		title = "Too many at once"
	}
	if v.name != "" && (!refusal.Missing || refusal.Field == "event") {
		v.page.Title, v.page.Data = title, struct{ Text, Back string }{refusal.Text, v.at()}
		v.site.Render(v.w, status, "refusal", v.page)
		return
	}
	v.site.Problem(v.w, status, v.page, title, refusal.Text)
}

// statusOf also sets the header that goes with it.
func (v *visit) statusOf(r *admin.Refusal) int {
	switch {
	case r.Missing:
		return http.StatusNotFound
	case r.Wait > 0:
		v.w.Header().Set("Retry-After", strconv.Itoa(int(r.Wait/time.Second)+1))
		return http.StatusTooManyRequests
	case r.Field != "":
		return http.StatusUnprocessableEntity
	}
	return http.StatusConflict
}

// upTo is a count that may have been cut off.
func upTo(n int) string { return ui.AtLeast(int64(n), admin.MostCounted) }
