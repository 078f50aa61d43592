package e2e

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin/web/portal"
	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// visitRoute makes a request that would succeed, if the customer, the endpoint and the event were right.
func visitRoute(t *testing.T, c harness.Customer, route portal.Route, name, id string) harness.Reply {
	path := strings.NewReplacer("{$}", "", "{name}", url.PathEscape(name), "{id}", url.PathEscape(id)).Replace(route.Path)
	require.NotContains(t, path, "{", "this test must learn of the route's new parameter")
	if route.Method == "GET" {
		return c.Get(t, path+"?id="+url.QueryEscape(id))
	}
	require.Equal(t, "POST", route.Method)
	return c.Post(t, path, "url", "http://127.0.0.1/changed", "events", "all", "old", "stop")
}

func linkToken(link string) string { return link[strings.IndexByte(link, '#')+1:] }

// forgeries are tokens that differ from one of acme's.
func forgeries(t *testing.T, token string) []string {
	body, signature, _ := strings.Cut(token, ".")
	claims, err := base64.RawURLEncoding.DecodeString(body)
	require.NoError(t, err)
	require.Contains(t, string(claims), "acme")
	other := base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(string(claims), "acme", "rival", 1)))
	return []string{other + "." + signature, body, body + ".", token[:len(token)-1], token + "A", harness.AdminToken}
}

func TestPortalRoutesAdmitOnlyTheirTenant(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	mine := w.AddEndpoint("mine", "--tenant", "acme")
	w.AddEndpoint("rivals-hook", "--tenant", "rival", "--retry", "none").AnswerStatus(500)
	w.AddEndpoint("everyones-hook")
	w.AddEndpoint("on-call", "--tenant", "acme", "--types", "order.*,outbox.*")
	w.AddEndpoint("capitals", "--tenant", "ACME")
	a := w.RunAdmin("OUTBOX_LOG_LEVEL=debug")
	brief := a.PortalLink(t, "acme", map[string]any{"expires_in": "1s"})
	w.InsertFor("acme", "order.paid", "my-event")
	w.InsertFor("rival", "rival.launched", "rivals-event")
	w.InsertFor("", "internal.audit", "nobodys-event")
	w.Quiesce()
	link := a.PortalLink(t, "acme", nil)
	acme, rival := a.EnterPortal(t, link), a.EnterPortal(t, a.PortalLink(t, "rival", nil))
	const state = `SELECT revision || ' ' || (SELECT count(*) FROM outbox.portal_usage) FROM outbox.checkpoint`
	before := harness.Value[string](w, state)

	enter := func(link string, headers ...string) harness.Reply {
		return a.Call(t, "", "POST", "/portal/enter", url.Values{"link": {link}}.Encode(), slices.Concat(harness.Form, headers)...)
	}
	harness.Eventually(t, "the link to expire", func() bool { return strings.Contains(enter(brief).Body, "This link has expired") })
	signIn := a.Call(t, "", "POST", "/console/sign-in", "token="+harness.AdminToken, harness.Form...)
	console, err := http.ParseSetCookie(signIn.Header.Get("Set-Cookie"))
	require.NoError(t, err)

	t.Run("without its link", func(t *testing.T) {
		cookies := []string{"", console.Name + "=" + console.Value, rival.Cookie}
		for _, token := range append(forgeries(t, linkToken(link)), linkToken(brief), console.Value) {
			cookies = append(cookies, "outbox_portal="+token)
			reply := enter(token)
			assert.Equal(t, http.StatusUnauthorized, reply.Status)
			assert.Empty(t, reply.Header.Get("Set-Cookie"))
		}
		for _, route := range portal.Routes() {
			for _, cookie := range cookies {
				stranger := acme
				stranger.Cookie = cookie
				reply := visitRoute(t, stranger, route, "mine", "my-event")
				assert.Equal(t, http.StatusUnauthorized, reply.Status, "%v with %s", route, cookie)
				assert.NotContains(t, reply.Body, acme.CSRF)
			}
		}
	})

	t.Run("a link opens nothing else", func(t *testing.T) {
		assert.Equal(t, http.StatusUnauthorized, a.Call(t, linkToken(link), "GET", "/api/v1/endpoints", "").Status)
		assert.NotEqual(t, http.StatusOK, a.Call(t, "", "GET", "/console/endpoints", "", "Cookie", console.Name+"="+linkToken(link)).Status)
		assert.Equal(t, http.StatusForbidden, a.Call(t, harness.ReadToken, "POST", "/api/v1/portal-links", `{"tenant":"acme"}`).Status)
	})

	t.Run("forged forms", func(t *testing.T) {
		for _, route := range slices.DeleteFunc(portal.Routes(), func(r portal.Route) bool { return r.Method == "GET" }) {
			for _, token := range []string{"", rival.CSRF} {
				forger := acme
				forger.CSRF = token
				assert.Equal(t, http.StatusForbidden, visitRoute(t, forger, route, "mine", "my-event").Status, route)
			}
			path := strings.NewReplacer("{name}", "mine", "{id}", "my-event").Replace(route.Path)
			elsewhere := slices.Concat(harness.Form, []string{"Cookie", acme.Cookie, "Origin", "https://elsewhere.example"})
			assert.Equal(t, http.StatusForbidden, a.Call(t, "", "POST", acme.Home+path, "csrf="+acme.CSRF, elsewhere...).Status, route)
		}
		assert.Equal(t, http.StatusForbidden, enter(link, "Sec-Fetch-Site", "cross-site").Status)
	})

	t.Run("others' ids look like unused ones", func(t *testing.T) {
		same := func(route portal.Route, unused, other harness.Reply) {
			assert.Equal(t, http.StatusNotFound, other.Status, route)
			assert.Equal(t, unused.Body, other.Body, route)
		}
		for _, route := range portal.Routes() {
			for _, name := range []string{"rivals-hook", "everyones-hook", "default", "on-call", "capitals", "\x00\xff", "mine/../default"} {
				if strings.Contains(route.Path, "{name}") {
					same(route, visitRoute(t, acme, route, "unused", "unused"), visitRoute(t, acme, route, name, "my-event"))
				}
			}
			for _, id := range []string{"rivals-event", "nobodys-event", "\x00\xff"} {
				if strings.Contains(route.Path, "/events") {
					same(route, visitRoute(t, acme, route, "mine", "unused"), visitRoute(t, acme, route, "mine", id))
				}
			}
		}
	})

	require.Equal(t, before, harness.Value[string](w, state), "a refused request changed something")
	require.Len(t, mine.Requests(), 1)

	t.Run("its own pages name nothing else", func(t *testing.T) {
		for _, route := range slices.DeleteFunc(portal.Routes(), func(r portal.Route) bool { return r.Method != "GET" }) {
			reply := visitRoute(t, acme, route, "mine", "my-event")
			require.Less(t, reply.Status, 400, route)
			if reply.Status == http.StatusOK {
				assert.Contains(t, reply.Header.Get("Content-Security-Policy"), "default-src 'none'")
				assert.NotRegexp(t, `(href|src|action)="/($|[^p])`, reply.Body, "an address outside /portal/")
			}
			assert.NotRegexp(t, `rival|everyones|on-call|capitals|internal\.|default|OUTBOX_|outbox-relay|whsec_\w`, reply.Body, route)
		}
	})

	t.Run("the cookie", func(t *testing.T) {
		cookie, err := http.ParseSetCookie(enter(" "+link+"\r\n", "X-Forwarded-Proto", "https").Header.Get("Set-Cookie"))
		require.NoError(t, err)
		assert.True(t, cookie.HttpOnly && cookie.Secure)
		assert.Equal(t, acme.Home, cookie.Path)
		assert.NotEqual(t, rival.Home, acme.Home)
		assert.True(t, cookie.MaxAge > 0 && cookie.MaxAge <= 3600, cookie.MaxAge)
	})

	secret := acme.Secret(t, "endpoints/mine")
	a.AwaitLog("a tenant acted in the portal")
	_, signature, _ := strings.Cut(linkToken(link), ".")
	for _, hidden := range []string{signature, acme.CSRF, secret} {
		assert.NotContains(t, a.Log(), hidden)
	}
}
