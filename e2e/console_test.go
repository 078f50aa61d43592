package e2e

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin/web"
	"github.com/outbox-relay/outbox-relay/admin/web/console"
	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// consoleSession is a browser at the console. Without a cookie it has not signed in.
type consoleSession struct {
	t            *testing.T
	relay        *harness.Admin
	cookie, csrf string
}

func signInToConsole(t *testing.T, a *harness.Admin, token string) consoleSession {
	t.Helper()
	s := consoleSession{t: t, relay: a}
	reply := s.post("/sign-in", url.Values{"token": {token}})
	require.Equal(t, http.StatusSeeOther, reply.Status, reply.Body)
	s.cookie, _, _ = strings.Cut(reply.Header.Get("Set-Cookie"), ";")
	s.csrf = regexp.MustCompile(`name="csrf" value="(.+?)"`).FindStringSubmatch(s.get("/no-such-page").Body)[1]
	return s
}

func (s consoleSession) get(path string) harness.Reply {
	s.t.Helper()
	return s.relay.Call(s.t, "", "GET", "/console"+path, "", "Cookie", s.cookie)
}

// page requires a page, and returns its markup.
func (s consoleSession) page(path string) string {
	s.t.Helper()
	reply := s.get(path)
	require.Equal(s.t, http.StatusOK, reply.Status, reply.Body)
	return reply.Body
}

func (s consoleSession) post(path string, form url.Values, headers ...string) harness.Reply {
	s.t.Helper()
	return s.relay.Call(s.t, "", "POST", "/console"+path, form.Encode()+"&csrf="+s.csrf,
		append([]string{"Cookie", s.cookie, "Content-Type", "application/x-www-form-urlencoded"}, headers...)...)
}

// act posts a form, and returns the page that it leads to.
func (s consoleSession) act(path string, form url.Values) string {
	s.t.Helper()
	reply := s.post(path, form)
	require.Equal(s.t, http.StatusSeeOther, reply.Status, reply.Body)
	notice, _, _ := strings.Cut(reply.Header.Get("Set-Cookie"), ";")
	s.cookie += "; " + notice
	return s.page(strings.TrimPrefix(reply.Header.Get("Location"), "/console"))
}

// listedEvents follows a list to its end.
func (s consoleSession) listedEvents(path string) (ids []string) {
	for {
		page := s.page(path)
		for _, link := range regexp.MustCompile(`class="id" href="/console/events/(.+?)"`).FindAllStringSubmatch(page, -1) {
			ids = append(ids, link[1])
		}
		next := regexp.MustCompile(`rel="next" href="/console(.+?)"`).FindStringSubmatch(page)
		if next == nil {
			return ids
		}
		path = html.UnescapeString(next[1])
	}
}

func TestConsoleGuardsEveryRoute(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	shop := w.AddEndpoint("shop", "--retry", "none")
	shop.AnswerStatus(http.StatusBadGateway)
	a := w.RunAdmin()
	w.Exec(`INSERT INTO outbox.events (id, type, headers, payload) VALUES ('lost', 'test', '{"X-Key": "credential"}', '{}')`)
	w.Until(`SELECT dead = 1 FROM outbox.status`)
	const state = `SELECT (SELECT string_agg(name || state || md5(coalesce(sealed, '')), ',' ORDER BY name) FROM outbox.endpoints) || dead || pending FROM outbox.status`
	before := harness.Value[string](w, state)

	operator, reader := signInToConsole(t, a, harness.AdminToken), signInToConsole(t, a, harness.ReadToken+"\n")
	nobody := consoleSession{t: t, relay: a}
	forger := consoleSession{t, a, operator.cookie + "x", operator.csrf}
	otherForm := consoleSession{t, a, operator.cookie, signInToConsole(t, a, harness.AdminToken).csrf}
	noForm := consoleSession{t, a, operator.cookie, ""}
	form := url.Values{"endpoint": {"shop"}, "delivery": {"shop lost"}, "name": {"new"}, "tenant": {"*"}, "url": {shop.URL + "/new"}, "token": {harness.AdminToken}}

	for _, route := range console.Routes() {
		path := strings.NewReplacer("{$}", "", "{name}", "shop", "{id}", "lost").Replace(route.Path)
		name := route.Method + " " + path
		call := func(s consoleSession) harness.Reply {
			if route.Method == "GET" {
				return s.get(path)
			}
			return s.post(path, form)
		}
		if path != "/sign-in" {
			for _, s := range []consoleSession{nobody, forger} {
				assert.Regexp(t, `^/console/sign-in`, call(s).Header.Get("Location"), name)
			}
		}
		if route.Method == "GET" {
			reply := call(operator)
			assert.Equal(t, http.StatusOK, reply.Status, name)
			assert.Contains(t, reply.Header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self'; style-src 'self';", name)
			assert.NotRegexp(t, `<style| style=|<script[^>]*>[^<]| on[a-z]+=|whsec_`, reply.Body, name)
		}
		switch {
		case strings.HasPrefix(path, "/sign-"):
		case route.Method == "POST" || route.Needs == web.Operator:
			assert.Contains(t, call(reader).Body, "This session is read-only", name)
		default:
			_, main, _ := strings.Cut(reader.page(path), "<main")
			assert.NotRegexp(t, `method="post"|/edit|new-endpoint|credential`, main, name)
		}
		if route.Method == "POST" {
			s := operator
			if path == "/sign-in" {
				s = nobody
			} else {
				assert.Equal(t, http.StatusForbidden, call(otherForm).Status, name)
				assert.Equal(t, http.StatusForbidden, call(noForm).Status, name)
			}
			for _, from := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://elsewhere.example"}} {
				assert.Equal(t, http.StatusForbidden, s.post(path, form, from...).Status, name, from)
			}
		}
	}
	require.Equal(t, before, harness.Value[string](w, state))
	require.Len(t, shop.Requests(), 1)
	require.Contains(t, operator.page("/events/lost"), "credential")

	t.Run("signing in leads only to the console, with a guarded cookie", func(t *testing.T) {
		for back, want := range map[string]string{
			"/console/dead?endpoint=shop": "/console/dead?endpoint=shop", "//elsewhere.example": "/console/", "https://elsewhere.example/console/": "/console/",
			`/console/../\elsewhere.example`: "/console/", "/console/%2e%2e/portal/": "/console/",
		} {
			reply := nobody.post("/sign-in", url.Values{"token": {harness.AdminToken}, "back": {back}}, "X-Forwarded-Proto", "https")
			assert.Equal(t, want, reply.Header.Get("Location"))
			assert.Contains(t, reply.Header.Get("Set-Cookie"), "Path=/console/; Max-Age=43200; HttpOnly; Secure; SameSite=Lax")
		}
		assert.Equal(t, http.StatusForbidden, nobody.post("/sign-in", url.Values{"token": {""}}).Status)
		assert.NotContains(t, a.Log()+operator.cookie, harness.AdminToken)
	})

	t.Run("another replica takes the session until its token changes", func(t *testing.T) {
		replica := w.StartAdmin("OUTBOX_ADMIN_READ_TOKEN=" + harness.ReadToken + "-new")
		operator.relay, reader.relay = replica, replica
		assert.Equal(t, http.StatusOK, operator.get("/").Status)
		assert.Equal(t, http.StatusSeeOther, reader.get("/").Status)
	})
}
