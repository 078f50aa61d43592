package e2e

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/testcert"
)

func TestPortalAcrossReplicas(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	receiver := w.AddEndpoint("hook", "--tenant", "acme")
	first := w.RunAdmin("OUTBOX_PORTAL_URL=https://webhooks.example.com/")
	link := first.PortalLink(t, "acme", map[string]any{"max_endpoints": 4})
	require.True(t, strings.HasPrefix(link, "https://webhooks.example.com/portal/#"), link)
	c := first.EnterPortal(t, link)
	replicas := []harness.Customer{c, c}
	replicas[1].Admin = w.StartAdmin()
	w.InsertFor("acme", "order.paid", "sent")
	w.Quiesce()

	// race makes n requests at once, at both replicas, and counts their statuses.
	race := func(n int, path string, fields ...string) map[int]int {
		var mu sync.Mutex
		var all sync.WaitGroup
		statuses := map[int]int{}
		for i := range n {
			all.Go(func() {
				reply := replicas[i%2].Post(t, path, fields...)
				assert.Equal(t, reply.Status == http.StatusTooManyRequests, reply.Header.Get("Retry-After") != "")
				mu.Lock()
				defer mu.Unlock()
				statuses[reply.Status]++
			})
		}
		all.Wait()
		return statuses
	}
	// leave makes an allowance last however slow the machine is, with this many uses spent.
	leave := func(action string, used int) {
		require.Equal(t, 1, harness.Value[int](w, `UPDATE outbox.portal_usage SET used = $2, ends_at = now() + '1 hour' WHERE action = $1 RETURNING 1`, action, used))
	}

	require.Equal(t, map[int]int{303: 3, 409: 7}, race(10, "new", "url", receiver.URL, "types", "unused"))
	require.Equal(t, 4, harness.Value[int](w, `SELECT count(*) FROM outbox.endpoints`))
	leave("changes", 57)
	require.Equal(t, map[int]int{303: 3, 429: 3}, race(6, "endpoints/hook/resume"))

	c.Do(t, "endpoints/hook/test")
	leave("tests", 1)
	require.Equal(t, map[int]int{303: 9, 429: 7}, race(16, "endpoints/hook/test"))
	require.Len(t, receiver.Requests(), 1+10)
	require.Equal(t, http.StatusTooManyRequests, first.EnterPortal(t, first.PortalLink(t, "acme", nil)).Post(t, "endpoints/hook/test").Status, "a new link")

	c.Do(t, "endpoints/hook/replay")
	leave("bulk replays", 8)
	require.Equal(t, map[int]int{303: 2, 429: 2}, race(4, "endpoints/hook/replay"))
	c.Do(t, "endpoints/hook/events/sent/replay")
	leave("replays", 29)
	require.Equal(t, 3, race(4, "endpoints/hook/events/sent/replay")[429])

	other := first.EnterPortal(t, first.PortalLink(t, "other", nil))
	theirs := other.Add(t, receiver.URL)
	w.Exec(`UPDATE outbox.portal_usage SET ends_at = now()`)
	c.Do(t, "endpoints/hook/test")
	require.Equal(t, []int{1}, harness.Values[int](w, `SELECT used FROM outbox.portal_usage`), "ended windows start again, or are deleted")

	other.Admin = w.StartAdmin("OUTBOX_PORTAL_PUBLIC_ONLY=true")
	c.Admin = other.Admin
	require.Contains(t, c.Do(t, "endpoints/hook/test").Body, "The test was delivered", "the operator entered its URL")
	require.Contains(t, other.Do(t, theirs+"/test").Body, "The test failed: No public address")
	require.Contains(t, other.Post(t, "new", "url", receiver.URL, "events", "all").Body, "not on the public internet")

	w.Quiesce()
	network := w.Proxy()
	c.Admin = w.StartAdmin("OUTBOX_ALLOW_NETWORKS=")
	w.Exec(`DELETE FROM outbox.portal_usage`)
	requests := len(receiver.Requests())
	page := c.Do(t, "endpoints/hook/test").Body
	require.Contains(t, page, "The test failed: No public address", "the guard checks a test's dial")
	require.NotContains(t, page, "OUTBOX_")
	require.Len(t, receiver.Requests(), requests)

	network.Close()
	away := c.Get(t, "")
	require.Equal(t, http.StatusServiceUnavailable, away.Status)
	require.NotRegexp(t, `(?i)postgres|127\.0|OUTBOX_|`+w.Database, away.Body)

	c.Admin = w.StartAdmin("OUTBOX_ADMIN_TOKEN=" + harness.AdminToken + "-new")
	require.Equal(t, http.StatusUnauthorized, c.Get(t, "").Status, "a new admin token ends every link")
}

func TestRelaysCertificateStaysFromAURLThatACustomerEntered(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	host, relay := testcert.New(t, "host"), testcert.New(t, "relay")
	url := host.Serve(t, func(http.ResponseWriter, *http.Request) {}, relay).URL
	for _, name := range []string{"kept", "moved"} {
		w.Must("endpoints", "add", name, "--tenant", "acme", "--url", url)
	}
	a := w.RunAdmin("OUTBOX_CA="+host.Cert, "OUTBOX_CLIENT_CERT="+relay.Cert, "OUTBOX_CLIENT_KEY="+relay.Key)
	// These leave connections that have shown the certificate.
	w.InsertFor("acme", "order.paid", "first")
	w.Quiesce()
	c := a.EnterPortal(t, a.PortalLink(t, "acme", nil))
	added := c.Add(t, url+"?mine=1")
	c.Do(t, "endpoints/moved/edit", "url", url+"/elsewhere", "events", "all")
	c.Do(t, "endpoints/kept/edit", "url", url, "types", "order.*")
	w.InsertFor("acme", "order.paid", "second")
	w.Until(`SELECT count(DISTINCT endpoint) = 3 FROM outbox.attempts WHERE event_id = 'second'`)
	require.Equal(t, []string{"kept"}, harness.Values[string](w, `SELECT endpoint FROM outbox.attempts WHERE event_id = 'second' AND status_code = 200`))
	require.Contains(t, c.Do(t, added+"/test").Body, "The test failed")
	require.Equal(t, 1, importLines(w, `{"name": "moved", "tenant": "acme", "url": "`+url+`/elsewhere", "timeout": "14s"}`).Updated)
	require.Contains(t, c.Do(t, "endpoints/moved/test").Body, "The test failed", "the URL is still the customer's")

	require.Contains(t, c.Get(t, added).Body, "mine=1")
	w.Must("endpoints", "update", strings.TrimPrefix(added, "endpoints/"), "--url", url+"?key=hunter2")
	page := c.Do(t, added+"/test").Body
	require.Contains(t, page, "The test was delivered")
	require.NotContains(t, page, "hunter2", "the operator entered it")
}

func TestPortalReadsAnAdoptedTable(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.Exec(`CREATE TABLE jobs (id bigserial PRIMARY KEY, type text, tenant int, payload bytea)`)
	w.Set("OUTBOX_TABLE=public.jobs")
	receiver := w.AddEndpoint("hook", "--tenant", "7")
	a := w.RunAdmin()
	w.Exec(`INSERT INTO jobs (type, tenant, payload) VALUES ('order.paid', 7, '{"total": 42}'), ('merger.planned', 8, '{}')`)
	w.Quiesce()
	c := a.EnterPortal(t, a.PortalLink(t, "7", nil))
	// On a busy machine, a page may go without what it reads from the table.
	showing := func(path, text string) (page harness.Reply) {
		harness.Eventually(t, text, func() bool {
			page = c.Get(t, path)
			return strings.Contains(page.Body, text)
		})
		return page
	}
	require.Equal(t, string(receiver.Requests("1")[0].Body), showing("endpoints/hook/events/1", "Request body").Find(t, `id="body" hidden>([^<]+)<`))
	require.NotContains(t, showing("new", `value="order.paid"`).Body, "merger")
}
