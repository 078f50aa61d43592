package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func portalTypes(t *testing.T, w portalWorld) {
	w.InsertFor("types", "order.paid", "types-1")
	w.InsertFor("types", "outbox.endpoint.failing", "types-2")
	w.InsertFor("types2", "merger.announced", "types-3")
	w.InsertFor("", "merger.planned", "types-4")
	c := w.admin.EnterPortal(t, w.admin.PortalLink(t, "types", map[string]any{"event_types": []string{"invoice.sent"}}))
	page := c.Get(t, "new").Body
	assert.Contains(t, page, `value="order.paid"`)
	assert.Contains(t, page, `value="invoice.sent"`)
	assert.NotRegexp(t, `merger|outbox\.`, page)
}

func portalManaged(t *testing.T, w portalWorld) {
	r := harness.NewReceiver(t)
	w.Must("endpoints", "add", "managed", "--tenant", "managed", "--url", r.URL+"/hook/CLASSIFIED1?k=CLASSIFIED2", "--secret", harness.Secret,
		"--headers", "X-Classified: CLASSIFIED3", "--filter", "payload.classified > 1")
	w.InsertFor("managed", "order.paid", "managed-1")
	w.Until(`SELECT state = 'dead' FROM outbox.deliveries WHERE event_id = 'managed-1'`)
	c := w.customer(t, "managed")
	for _, path := range []string{"", "/edit", "/failed", "/signing", "/events/managed-1"} {
		page := c.Get(t, "endpoints/managed"+path)
		assert.Equal(t, http.StatusOK, page.Status)
		assert.NotRegexp(t, `(?i)classified|filter|Request body`, page.Body)
	}
	require.Equal(t, http.StatusUnprocessableEntity, c.Post(t, "endpoints/managed/edit", "url", w.Receiver.URL, "events", "all").Status)
	shown := c.Get(t, "endpoints/managed/edit").Find(t, `name="url" value="([^"]+)"`)
	c.Do(t, "endpoints/managed/edit", "url", shown, "types", "order.*", "concurrency", "64")
	c.Do(t, "endpoints/managed/test")
	require.Equal(t, "CLASSIFIED3", r.Requests()[0].Header.Get("X-Classified"))
	require.NotEmpty(t, harness.Value[string](w.World, `SELECT filter FROM outbox.endpoints WHERE name = 'managed'`))
}

func portalHeld(t *testing.T, w portalWorld) {
	w.AddEndpoint("held", "--tenant", "held")
	c := w.customer(t, "held")
	c.Do(t, "endpoints/held/pause")
	for _, flags := range [][]string{nil, {"--reason", "suspected fraud"}} {
		w.Must(append([]string{"endpoints", "pause", "held"}, flags...)...)
		for _, action := range []string{"pause", "resume", "test", "remove", "replay"} {
			reply := c.Post(t, "endpoints/held/"+action)
			assert.Equal(t, http.StatusConflict, reply.Status, action)
			assert.NotContains(t, reply.Body+c.Get(t, "endpoints/held").Body, "fraud")
		}
	}
	require.Equal(t, "paused", harness.Value[string](w.World, `SELECT state FROM outbox.endpoints WHERE name = 'held'`))
}

func portalErrors(t *testing.T, w portalWorld) {
	c := w.customer(t, "errors")
	w.AddEndpoint("errors", "--tenant", "errors")
	for text, want := range map[string]string{
		"dial tcp: lookup db.corp on 10.9.9.9:53: no such host: check the host in the endpoint's URL, and DNS": "No public address",
		"10.9.9.9 is not a public address: add the address to OUTBOX_ALLOW_NETWORKS":                           "No public address",
		"proxy: dial tcp 10.9.9.9:3128: connect: connection refused: check the proxy":                          "Not delivered",
		"read tcp 10.9.9.9:4000->203.0.113.1:443: read: connection reset by peer":                              "Connection closed",
		"tls: failed to verify certificate: give a private CA in OUTBOX_CA_FILE":                               "TLS failed",
		"something new about 10.9.9.9": "Not delivered",
	} {
		w.Exec(`WITH old AS (DELETE FROM outbox.attempts WHERE endpoint = 'errors')
			INSERT INTO outbox.attempts (started_at, attempt, duration_ms, event_id, endpoint, error) VALUES (now(), 1, 1, 'errors-1', 'errors', $1)`, text)
		for _, path := range []string{"endpoints/errors", "endpoints/errors/events/errors-1"} {
			page := c.Get(t, path).Body
			assert.Contains(t, page, want)
			assert.NotRegexp(t, `10\.9|OUTBOX_|proxy`, page)
		}
	}
}

func portalReuse(t *testing.T, w portalWorld) {
	w.AddEndpoint("reused", "--tenant", "before")
	w.InsertFor("before", "before.type", "reuse-1")
	w.Quiesce()
	w.Must("endpoints", "remove", "reused", "--yes")
	w.AddEndpoint("reused", "--tenant", "after")
	w.InsertFor("after", "after.type", "reuse-2")
	w.Quiesce()
	c := w.customer(t, "after")
	assert.NotContains(t, c.Get(t, "endpoints/reused").Body, "reuse-1")
	assert.Equal(t, http.StatusNotFound, c.Get(t, "endpoints/reused/events/reuse-1").Status)

	w.Exec(`UPDATE outbox.events SET tenant = 'before', type = 'before.type', payload = '["before.payload"]' WHERE id = 'reuse-2'`)
	for _, path := range []string{"endpoints/reused", "endpoints/reused/events/reuse-2"} {
		page := c.Get(t, path).Body
		assert.Contains(t, page, "reuse-2")
		assert.NotContains(t, page, "before.")
	}
	assert.Equal(t, http.StatusConflict, c.Post(t, "endpoints/reused/events/reuse-2/replay").Status)
}
