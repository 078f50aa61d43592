package e2e

import (
	"html"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/signer"
)

// portalWorld is one relay that tests share, each with a tenant of its own.
type portalWorld struct {
	*harness.World
	admin *harness.Admin
}

func (w portalWorld) customer(t *testing.T, tenant string) harness.Customer {
	return w.admin.EnterPortal(t, w.admin.PortalLink(t, tenant, nil))
}

func TestPortal(t *testing.T) {
	world := harness.New(t)
	world.OnlyStored()
	world.Set("OUTBOX_ALLOW_NETWORKS=127.0.0.1")
	world.AddEndpoint("first", "--tenant", "first")
	w := portalWorld{world, world.RunAdmin()}
	for name, test := range map[string]func(*testing.T, portalWorld){
		"an endpoint's life": portalLife, "replays": portalReplays, "disabled": portalDisabled, "a long pause": portalLongPause, "wrong input": portalInput,
		"types": portalTypes, "the operator's settings": portalManaged, "the operator's pause": portalHeld, "the relay's errors": portalErrors,
		"reused names and ids": portalReuse, "text": portalText, "key pairs": portalKeyPair, "links": portalLinks,
		"a pause while it catches up": portalHeldWhileCatchingUp,
	} {
		t.Run(name, func(t *testing.T) { test(t, w) })
	}
}

func portalLife(t *testing.T, w portalWorld) {
	c := w.customer(t, "life")
	require.Contains(t, c.Get(t, "").Body, "Get your events as they happen")
	requests := make(chan harness.Request, 10)
	url := harness.Serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- harness.Request{ID: r.URL.Path + " " + r.Header.Get("Webhook-Id"), Header: r.Header, Body: body}
	})
	next := func() (r harness.Request) {
		harness.Eventually(t, "a request", func() bool { return len(requests) > 0 })
		return <-requests
	}
	verifies := func(r harness.Request, secret string) bool {
		verifier, err := standardwebhooks.NewWebhook(secret)
		require.NoError(t, err)
		return verifier.Verify(r.Body, r.Header) == nil
	}
	e := c.Add(t, " "+url+"/a\r\n")
	first := c.Secret(t, e)
	require.Contains(t, c.Do(t, e+"/test").Body, "The test was delivered")
	require.True(t, verifies(next(), first))

	c.Do(t, e+"/edit", "url", url+"/b", "type", "order.paid", "types", " user.*, \r\n", "concurrency", "2")
	c.Do(t, e+"/pause")
	w.InsertFor("life", "order.refunded", "life-unwanted")
	w.InsertFor("other", "order.paid", "life-other")
	w.InsertFor("life", "user.created", "life-1")
	w.Settle()
	require.Contains(t, c.Get(t, e).Body, "1 waiting")
	require.Equal(t, http.StatusNotFound, c.Get(t, e+"/events/life-1").Status, "what is not yet sent is not shown")
	c.Do(t, e+"/rotate")
	require.Equal(t, http.StatusConflict, c.Post(t, e+"/rotate").Status)
	c.Do(t, e+"/resume")
	sent, second := next(), c.Secret(t, e)
	require.Equal(t, "/b life-1", sent.ID)
	require.True(t, first != second && verifies(sent, first) && verifies(sent, second))
	w.Quiesce()
	require.Contains(t, c.Get(t, e).Body, "user.created")
	require.Equal(t, string(sent.Body), c.Get(t, e+"/events/life-1").Find(t, `id="body" hidden>([^<]+)<`))

	c.Do(t, e+"/rotate", "old", "stop")
	c.Do(t, e+"/test")
	sent = next()
	require.True(t, verifies(sent, c.Secret(t, e)) && !verifies(sent, first) && !verifies(sent, second))
	require.Contains(t, c.Do(t, e+"/remove").Body, "The endpoint was removed")
	require.Zero(t, harness.Value[int](w.World, `SELECT count(*) FROM outbox.endpoints WHERE tenant = 'life'`))
	require.Empty(t, requests)
	require.Contains(t, c.Post(t, "sign-out").Header.Get("Set-Cookie"), "Max-Age=0")
}

func portalReplays(t *testing.T, w portalWorld) {
	c, r := w.customer(t, "replays"), w.AddEndpoint("replays", "--tenant", "replays", "--retry", "none")
	r.AnswerStatus(500)
	w.InsertFor("replays", "order.paid", "replay-1", "replay-2", "replay-3")
	w.Quiesce()
	r.AnswerStatus(200)
	// The application may delete its rows.
	w.Exec(`DELETE FROM outbox.events WHERE id = 'replay-1'`)
	require.Contains(t, c.Get(t, "endpoints/replays/failed").Body, "Failed (3)")
	require.Contains(t, c.Get(t, "endpoints/replays/events/replay-1").Body, "Request body")
	c.Do(t, "endpoints/replays/events/replay-1/replay")
	r.Await("replay-1")
	require.Contains(t, c.Do(t, "endpoints/replays/replay").Body, "2 events will be sent again")
	r.Await("replay-2", "replay-3")
	w.Quiesce()
	require.Contains(t, c.Get(t, "endpoints/replays/failed").Body, "No failed events")
	require.Equal(t, 3, strings.Count(c.Get(t, "endpoints/replays?show=failed").Body, "<tr data-key"))
	require.Equal(t, http.StatusConflict, c.Post(t, "endpoints/replays/events/replay-1/replay").Status, "it is no longer kept")
	c.Do(t, "endpoints/replays/events/replay-2/replay")
	r.AwaitArrival("replay-2", 3)
	require.Equal(t, http.StatusNotFound, c.Get(t, "endpoints/replays?after=nonsense").Status)
}

func portalDisabled(t *testing.T, w portalWorld) {
	c, r := w.customer(t, "gone"), w.AddEndpoint("gone", "--tenant", "gone")
	r.AnswerStatus(http.StatusGone)
	w.InsertFor("gone", "order.paid", "gone-1")
	w.Until(`SELECT state = 'disabled' FROM outbox.endpoints WHERE name = 'gone'`)
	w.InsertFor("gone", "order.paid", "gone-2")
	r.AnswerStatus(200)
	require.Contains(t, c.Get(t, "endpoints/gone").Body, "This endpoint was disabled")
	require.Equal(t, http.StatusConflict, c.Post(t, "endpoints/gone/replay").Status)
	c.Do(t, "endpoints/gone/resume")
	r.Await("gone-1", "gone-2")
}

func portalHeldWhileCatchingUp(t *testing.T, w portalWorld) {
	c, r := w.customer(t, "stopped"), w.AddEndpoint("stopped", "--tenant", "stopped")
	r.AnswerStatus(http.StatusGone)
	w.InsertFor("stopped", "order.paid", "stopped-1")
	w.Until(`SELECT state = 'disabled' FROM outbox.endpoints WHERE name = 'stopped'`)
	r.AnswerStatus(200)
	// The catch-up waits for this transaction.
	open := w.Begin()
	_, err := open.Exec(t.Context(), `INSERT INTO outbox.events (id, tenant, type, payload) VALUES ('stopped-2', 'stopped', 'order.paid', '{}')`)
	require.NoError(t, err)
	resuming := w.Spawn(nil, "endpoints", "resume", "stopped")
	w.Until(`SELECT state = 'paused' FROM outbox.endpoints WHERE name = 'stopped'`)
	w.Must("endpoints", "pause", "stopped")
	require.NoError(t, open.Commit(t.Context()))
	<-resuming.Done()
	require.Equal(t, "paused", harness.Value[string](w.World, `SELECT state FROM outbox.endpoints WHERE name = 'stopped'`))
	require.Contains(t, resuming.Log(), "paused or resumed meanwhile")
	require.Equal(t, http.StatusConflict, c.Post(t, "endpoints/stopped/resume").Status)
	w.Must("endpoints", "resume", "stopped")
	r.Await("stopped-1", "stopped-2")
}

func portalLongPause(t *testing.T, w portalWorld) {
	c, r := w.customer(t, "away"), w.AddEndpoint("away", "--tenant", "away")
	w.AddEndpoint("away-held", "--tenant", "away", "--paused")
	c.Do(t, "endpoints/away/pause")
	w.InsertFor("away", "order.paid", "away-1")
	w.Settle()
	w.Exec(`UPDATE outbox.deliveries SET next_attempt_at = now() - interval '121 hours' WHERE event_id = 'away-1'`)
	w.Until(`SELECT state = 'dead' FROM outbox.deliveries WHERE endpoint = 'away'`)
	w.InsertFor("away", "order.paid", "away-2")
	w.Settle()
	require.Equal(t, []string{"away away-1 dead", "away-held away-1 pending", "away-held away-2 pending"}, harness.Values[string](w.World,
		`SELECT concat_ws(' ', endpoint, event_id, state) FROM outbox.deliveries WHERE endpoint LIKE 'away%' ORDER BY endpoint, event_id`))
	c.Do(t, "endpoints/away/resume")
	r.Await("away-1", "away-2")
	w.Must("endpoints", "remove", "away-held")
}

func portalInput(t *testing.T, w portalWorld) {
	c := w.customer(t, "input")
	for _, bad := range [][3]string{
		{"url", "", "Enter the address"}, {"url", "example.com/hook", "must start with http"}, {"url", "http://a b", "holds a space"},
		{"url", "http://127.0.0.1/" + strings.Repeat("a", 2000), "at most 2000"}, {"url", "http://127.0.0.1/\xff", "one line"},
		{"url", "http://127.0.0.2/", "not on the public internet"}, {"url", "http://[::1]/", "not on the public internet"},
		{"types", " , ", "at least one"}, {"types", "a*b", "not an event type"}, {"types", "a\x00", "not an event type"},
		{"types", "a, outbox.*", "reserved"}, {"types", "outbox.delivery.dead", "reserved"},
		{"types", strings.Repeat("a,", 5000), "characters long"},
		{"concurrency", "17", "from 1 to 16"}, {"concurrency", "many", "from 1 to 16"},
	} {
		// The first value of a name counts.
		reply := c.Post(t, "new", bad[0], bad[1], "url", "http://127.0.0.1/", "types", "a")
		assert.Equal(t, http.StatusUnprocessableEntity, reply.Status, bad)
		assert.Contains(t, reply.Find(t, `(?s)id="h-`+bad[0]+`">\s*<p class="error">(.*?)</p>`), bad[2])
	}
	assert.Equal(t, 3, strings.Count(c.Post(t, "new", "concurrency", "0").Body, `class="error"`))
	assert.Equal(t, http.StatusBadRequest, c.Post(t, "new", "url", strings.Repeat("a", 1<<18)).Status)
	require.Zero(t, harness.Value[int](w.World, `SELECT count(*) FROM outbox.endpoints WHERE tenant = 'input'`))

	c.Do(t, "new", "url", "http://127.0.0.1/", "events", "all", "name", "default", "tenant", "other", "all_tenants", "true", "timeout", "1h", "filter", "false")
	require.Equal(t, "16 15s ", harness.Value[string](w.World,
		`SELECT concat_ws(' ', settings->>'concurrency', settings->>'timeout', filter) FROM outbox.endpoints WHERE tenant = 'input' AND name LIKE 'portal-%'`))
}

func portalText(t *testing.T, w portalWorld) {
	const markup = `<img src=x onerror=alert(1)>`
	var failed atomic.Bool
	url := harness.Serve(t, func(rw http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Webhook-Id"), "test_") || !failed.Swap(true) {
			http.Error(rw, markup, http.StatusBadRequest)
		}
	})
	c := w.admin.EnterPortal(t, w.admin.PortalLink(t, "text", map[string]any{"title": markup}))
	e := c.Add(t, url+`/"><img>`)
	w.Exec(`INSERT INTO outbox.events (id, tenant, type, payload) VALUES ('text-1', 'text', $1::text, json_build_array($1::text)),
		('text-2', 'text', 'large', json_build_array(repeat('é', 100000)))`, markup)
	w.Quiesce()
	for _, page := range []harness.Reply{c.Get(t, ""), c.Get(t, e), c.Get(t, e+"/edit"), c.Get(t, e+"/events/text-1"), c.Do(t, e+"/test")} {
		assert.Equal(t, http.StatusOK, page.Status)
		assert.NotRegexp(t, `<img( src=x|>)`, page.Body)
		assert.Contains(t, page.Body, html.EscapeString(markup))
	}
	large := c.Get(t, e+"/events/text-2").Body
	assert.Contains(t, large, "Only the first 64 KiB")
	assert.Less(t, len(large), 80_000)
}

func portalKeyPair(t *testing.T, w portalWorld) {
	private, public, err := signer.GenerateKeyPair(signer.Standard)
	require.NoError(t, err)
	w.Must("endpoints", "add", "pair", "--tenant", "pair", "--url", w.Receiver.URL, "--secret", private)
	c := w.customer(t, "pair")
	require.Equal(t, public, c.Secret(t, "endpoints/pair"))
	c.Do(t, "endpoints/pair/rotate")
	page := c.Post(t, "endpoints/pair/signing")
	require.Equal(t, public, page.Find(t, `id="previous">([^<]+)<`))
	require.NotContains(t, page.Body, "whsk_")
}

func portalLinks(t *testing.T, w portalWorld) {
	for body, field := range map[string]string{
		`{"tenant":""}`: "tenant", `{"tenant":"*"}`: "tenant", `{"tenant":"a "}`: "tenant",
		`{"tenant":"a","expires_in":"25h"}`: "expires_in", `{"tenant":"a","expires_in":"0"}`: "expires_in",
		`{"tenant":"a","max_endpoints":0}`: "max_endpoints", `{"tenant":"a","max_concurrency":999}`: "max_concurrency",
		`{"tenant":"a","return_url":"javascript:alert(1)"}`: "return_url", `{"tenant":"a","event_types":["outbox.*"]}`: "event_types",
		`{"tenant":"a","event_types":[` + strings.Repeat(`"order.paid",`, 400) + `"a"]}`: "event_types",
	} {
		reply := w.admin.Call(t, harness.AdminToken, "POST", "/api/v1/portal-links", body)
		assert.Equal(t, http.StatusUnprocessableEntity, reply.Status, body)
		assert.Contains(t, reply.Body, "body."+field)
	}
	assert.True(t, strings.HasPrefix(w.admin.PortalLink(t, "a", nil), w.admin.URL+"/portal/#"))
}
