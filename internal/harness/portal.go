package harness

import (
	"encoding/json"
	"html"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// PortalLink asks the API for a tenant's link. more has the request's other fields, and may be nil.
func (a *Admin) PortalLink(t testing.TB, tenant string, more map[string]any) string {
	t.Helper()
	fields := map[string]any{"tenant": tenant}
	maps.Copy(fields, more)
	body, err := json.Marshal(fields)
	require.NoError(t, err)
	return Decode[struct{ URL string }](t, http.StatusCreated, a.Call(t, AdminToken, "POST", "/api/v1/portal-links", string(body))).URL
}

// Customer is a visitor of the portal. A copy with another Admin visits that replica.
type Customer struct {
	Admin              *Admin
	Home, Cookie, CSRF string
}

// Form is a Content-Type header, as Call takes it.
var Form = []string{"Content-Type", "application/x-www-form-urlencoded"}

// EnterPortal opens a link, as a browser's script would.
func (a *Admin) EnterPortal(t testing.TB, link string) Customer {
	t.Helper()
	reply := a.Call(t, "", "POST", "/portal/enter", url.Values{"link": {link}}.Encode(), Form...)
	require.Equal(t, http.StatusSeeOther, reply.Status, reply.Body)
	c := Customer{Admin: a, Home: reply.Header.Get("Location"), Cookie: reply.cookie(t)}
	c.CSRF = c.Get(t, "").Find(t, `name="csrf" value="([^"]+)"`)
	return c
}

func (r Reply) cookie(t testing.TB) string {
	t.Helper()
	cookie, err := http.ParseSetCookie(r.Header.Get("Set-Cookie"))
	require.NoError(t, err)
	return cookie.Name + "=" + cookie.Value
}

// Find requires a page to match a pattern, and returns its group as text.
func (r Reply) Find(t testing.TB, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(r.Body)
	require.NotNil(t, match, "no %s in %s", pattern, r.Body)
	return html.UnescapeString(match[1])
}

// Get fetches a path under Home.
func (c Customer) Get(t testing.TB, path string) Reply {
	t.Helper()
	return c.Admin.Call(t, "", "GET", c.Home+path, "", "Cookie", c.Cookie)
}

// Post sends a form, given as pairs of name and value, to a path under Home.
func (c Customer) Post(t testing.TB, path string, fields ...string) Reply {
	t.Helper()
	form := url.Values{"csrf": {c.CSRF}}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	return c.Admin.Call(t, "", "POST", c.Home+path, form.Encode(), slices.Concat(Form, []string{"Cookie", c.Cookie})...)
}

// Do is a Post that has to succeed. It returns the page that follows, with its notice.
func (c Customer) Do(t testing.TB, path string, fields ...string) Reply {
	t.Helper()
	reply := c.Post(t, path, fields...)
	require.Equal(t, http.StatusSeeOther, reply.Status, reply.Body)
	return c.Admin.Call(t, "", "GET", reply.Header.Get("Location"), "", "Cookie", c.Cookie+"; "+reply.cookie(t))
}

// Add adds an endpoint for all events, and returns its path under Home.
func (c Customer) Add(t testing.TB, to string) string {
	t.Helper()
	return c.Do(t, "new", "url", to, "events", "all").Find(t, `/(endpoints/[^/"]+)/signing"`)
}

// Secret reveals the secret of the endpoint at a path.
func (c Customer) Secret(t testing.TB, endpoint string) string {
	t.Helper()
	return c.Post(t, endpoint+"/signing").Find(t, `<code id="secret">([^<]+)<`)
}
