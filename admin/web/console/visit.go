package console

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

// visit is one request.
type visit struct {
	*web.Backend
	site *ui.Site
	w    http.ResponseWriter
	r    *http.Request

	role web.Role
	key  ui.Key // the session's
	page ui.Page
}

func (v *visit) serve(route Route) {
	v.page.Brand = "outbox-relay"
	if route.Needs > web.Nobody {
		v.openSession()
	}
	switch {
	case v.role == web.Nobody && route.Needs > web.Nobody:
		v.askToSignIn()
	case v.role < route.Needs:
		v.site.Problem(v.w, http.StatusForbidden, v.page, "This session is read-only", "Nothing was changed. To make changes, sign in with the admin token.")
	case v.r.Method == http.MethodPost && !v.site.ReadForm(v.w, v.r, v.page):
	default:
		if err := route.handle(v); err != nil {
			v.fail(err)
		}
	}
}

func (v *visit) fail(err error) {
	status, lines := explain(err)
	title := map[int]string{http.StatusNotFound: "Not found", http.StatusServiceUnavailable: "The database can't be read"}[status]
	if title == "" {
		title = "That can't be done"
	}
	v.site.Problem(v.w, status, v.page, title, lines...)
}

func explain(err error) (status int, lines []string) {
	status, faults := web.Explain(err)
	for _, fault := range faults {
		lines = append(lines, ui.Sentence(fault.String()))
	}
	return status, lines
}

func (v *visit) notFound() error {
	v.site.Problem(v.w, http.StatusNotFound, v.page, "Not found", "The console has no page at this address.")
	return nil
}

func (v *visit) show(status int, name, title string, data any) error {
	v.page.Title, v.page.Data = title, data
	if v.page.Notice == nil && v.role > web.Nobody {
		v.page.Notice = v.site.TakeNotice(v.w, v.r, v.key)
	}
	v.site.Render(v.w, status, name, v.page)
	return nil
}

func (v *visit) showLive(name, title string, data any) error {
	v.page.Live = true
	return v.show(http.StatusOK, name, title, data)
}

// done ends an action with a notice, on the page that its form names as "back", or else on the one given.
func (v *visit) done(to, tone string, lines ...string) error {
	v.site.Redirect(v.w, v.r, v.key, within(v.r.PostForm.Get("back"), to), ui.Notice{Tone: tone, Lines: lines})
	return nil
}

// refused is done for an action that failed.
func (v *visit) refused(to string, err error) error {
	_, lines := explain(err)
	return v.done(to, "bad", lines...)
}

// within returns address if it is one of the console's pages.
func within(address, otherwise string) string {
	// A browser reads a backslash as a slash, and resolves dots.
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(address, base+"/") || strings.Contains(u.Path, `\`) || strings.Contains(u.Path+"/", "/../") {
		return otherwise
	}
	return address
}

func (v *visit) query(name string) string { return strings.TrimSpace(v.r.URL.Query().Get(name)) }

func (v *visit) paging() admin.Paging { return admin.Paging{Limit: pageSize, After: v.query("after")} }

// views makes a tab for each pair of a label and a parameter's value. The first is the default.
func (v *visit) views(parameter string, pairs ...string) (tabs []ui.Tab) {
	chosen := 0
	for i := 0; i < len(pairs); i += 2 {
		if tabs = append(tabs, ui.Tab{Label: pairs[i], URL: ui.With(v.r, parameter, pairs[i+1])}); v.query(parameter) == pairs[i+1] {
			chosen = i / 2
		}
	}
	tabs[chosen].Current = true
	return tabs
}
