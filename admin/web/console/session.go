package console

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/admin/web"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

const (
	sessionCookie = "outbox_console"
	sessionLife   = 12 * time.Hour
)

// keyOf signs a role's sessions. The cookie holds only a random id: the key that opens it tells the role.
func (v *visit) keyOf(role web.Role) ui.Key { return v.Tokens().Key(role, "console session") }

func (v *visit) openSession() {
	for _, role := range []web.Role{web.Operator, web.Reader} {
		key := v.keyOf(role)
		if id, ok := key.Open(ui.Cookie(v.r, sessionCookie), time.Now()); ok {
			v.role, v.key = role, key
			v.page.Nav, v.page.CSRF, v.page.SignOut = tabs(v.r.URL.Path), key.FormToken(id), true
			if role == web.Reader {
				v.page.ReadOnly, v.page.Who = true, "Read-only"
			}
			return
		}
	}
}

func (v *visit) askToSignIn() {
	to := v.site.Link("sign-in")
	if ui.IsRefresh(v.r) {
		v.site.Problem(v.w, http.StatusForbidden, v.page, "The session has ended")
		return
	}
	if here := v.r.URL.RequestURI(); v.r.Method != http.MethodPost && here != v.site.Link() {
		to += "?back=" + url.QueryEscape(here)
	}
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
}

type signInPage struct {
	Back  string
	Wrong bool
}

func (v *visit) signInForm() error {
	return v.show(http.StatusOK, "sign-in", "Sign in", signInPage{Back: within(v.query("back"), "")})
}

func (v *visit) signIn() error {
	back := within(v.r.PostForm.Get("back"), v.site.Link())
	role := v.Tokens().Role(v.r.PostForm.Get("token"))
	if role == web.Nobody {
		return v.show(http.StatusForbidden, "sign-in", "Sign in", signInPage{back, true})
	}
	v.Log.Info("signed in to the console", zap.Bool("read_only", role == web.Reader), zap.String("from", v.r.RemoteAddr))
	v.site.SetCookie(v.w, v.r, sessionCookie, v.keyOf(role).Sign(rand.Text(), time.Now().Add(sessionLife)), sessionLife)
	http.Redirect(v.w, v.r, back, http.StatusSeeOther)
	return nil
}

func (v *visit) signOut() error {
	v.site.SetCookie(v.w, v.r, sessionCookie, "", 0)
	http.Redirect(v.w, v.r, v.site.Link("sign-in"), http.StatusSeeOther)
	return nil
}
