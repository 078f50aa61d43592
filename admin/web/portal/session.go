package portal

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

const (
	linkCookie   = "outbox_portal"
	defaultBrand = "Webhooks"
	comeBack     = "Go back to the application that sent you here, and open its webhook settings again."
)

// door is where a link leads. Its script posts the fragment to enter.
func (s *server) door(w http.ResponseWriter, _ *http.Request) {
	s.site.Render(w, http.StatusOK, "door", ui.Page{Title: "Open your webhook settings", Brand: defaultBrand})
}

// enter exchanges a link for a cookie. Each tenant has a path of its own, and its cookie
// is for that path alone: with two links open, a tab can't come to act for the other's tenant.
func (s *server) enter(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 8<<10) // anyone may post here
	if !s.site.ReadForm(w, r, ui.Page{Brand: defaultBrand}) {
		return
	}
	link := strings.TrimSpace(r.PostForm.Get("link"))
	token := link[strings.LastIndexByte(link, '#')+1:]
	tenant, err := s.links.Open(token)
	if err != nil {
		s.turnAway(w, err)
		return
	}
	site := s.site.Under("t", tenant.Alias())
	site.SetCookie(w, r, linkCookie, token, max(time.Second, time.Until(tenant.Grant().Expires)))
	http.Redirect(w, r, site.Link(), http.StatusSeeOther)
}

func (s *server) turnAway(w http.ResponseWriter, why error) {
	title, cause := "This link is not valid", "It may have been cut short when it was copied, or withdrawn."
	switch {
	case errors.Is(why, admin.ErrExpiredLink):
		title, cause = "This link has expired", "Links last a short time, to keep your secrets safe. Your endpoints are not affected."
	case errors.Is(why, http.ErrNoCookie):
		title, cause = "Your session has ended", "Its link has expired, or this browser refuses cookies. Your endpoints are not affected."
	}
	s.site.Problem(w, http.StatusUnauthorized, ui.Page{Brand: defaultBrand}, title, cause, comeBack)
}

// admit is the way to every route: it checks the link and, for all but a GET, the form.
func (s *server) admit(serve func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		tenant, err := s.tenantOf(r)
		if err != nil {
			s.turnAway(w, err)
			return
		}
		leave, ok := tenant.TakeTurn(r.Context())
		if !ok {
			s.site.Problem(w, http.StatusTooManyRequests, ui.Page{Brand: defaultBrand}, "Too many at once", "Nothing was changed. Try again in a moment.")
			return
		}
		defer leave()
		v := &visit{w: w, r: r, tenant: tenant, site: s.site.Under("t", tenant.Alias()), log: s.log, name: r.PathValue("name")}
		v.page = ui.Page{
			Brand: cmp.Or(tenant.Grant().Title, defaultBrand), Home: v.site.Link(), CSRF: tenant.FormToken(), SignOut: true,
			Nav: []ui.Tab{{Label: "Endpoints", URL: v.site.Link(), Current: true}},
		}
		if back := tenant.Grant().ReturnURL; back != "" {
			v.page.Nav = append(v.page.Nav, ui.Tab{Label: "Back to the app", URL: back})
		}
		if r.Method == http.MethodGet || r.Method == http.MethodHead || v.site.ReadForm(w, r, v.page) {
			if err := serve(v); err != nil {
				v.fail(err)
			}
		}
	}
}

func (s *server) tenantOf(r *http.Request) (*admin.Tenant, error) {
	cookie, err := r.Cookie(linkCookie)
	if err != nil {
		return nil, err
	}
	tenant, err := s.links.Open(cookie.Value)
	if err == nil && tenant.Alias() != r.PathValue("alias") {
		return nil, admin.ErrBadLink
	}
	return tenant, err
}

func (v *visit) signOut() error {
	v.site.SetCookie(v.w, v.r, linkCookie, "", 0)
	v.site.Problem(v.w, http.StatusOK, ui.Page{Brand: v.page.Brand}, "You are signed out", "You can close this tab.")
	return nil
}
