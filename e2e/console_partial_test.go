package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// These are the cases in which a page takes another way to its answer, so as to read less.
func TestPagesThatReadOnlyAPart(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("picky", "--filter=payload.last == true")
	w.AddEndpoint("behind")
	adopt(w, `(id text PRIMARY KEY, type text DEFAULT 'test', payload bytea)`)
	w.Exec(`INSERT INTO legacy (id, payload) VALUES ('large', convert_to('{"pad": "' || repeat('é', 1 << 20) || '", "last": false}', 'UTF8')), ('small', '["é"]')`)
	w.Exec(`INSERT INTO outbox.deliveries (parcel, event_id, endpoint, attempts, failures, size, blocked, state, next_attempt_at)
		SELECT n, n, 'behind', 0, 0, 0, false, 'pending', now() - interval '1 hour' FROM generate_series(1, 2500) n`)
	// It waits to be told where to start in that table, so nothing is sent.
	a := w.StartAdmin("OUTBOX_START=")
	s := signInToConsole(t, a, harness.AdminToken)
	get := func(path string) harness.Reply { return a.Call(t, harness.AdminToken, "GET", "/api/v1"+path, "") }

	t.Run("a filter judges the whole of a payload that is shown in part", func(t *testing.T) {
		page := s.page("/events/large")
		assert.Contains(t, page, "filter is false")
		assert.Contains(t, page, "2.0 MiB")
		assert.Contains(t, page, "éé…")
		assert.Contains(t, get("/events/large").Body, `"code":"filter"`)
		assert.Contains(t, get("/events/large?payload=true").Body, fmt.Sprintf("has %d bytes", 2<<20+26))
		assert.Equal(t, `["é"]`, *harness.Decode[admin.EventDetail](t, http.StatusOK, get("/events/small?payload=true")).Payload)
	})

	t.Run("an endpoint's many deliveries are listed as its few are", func(t *testing.T) {
		page := harness.Decode[admin.DeliveryPage](t, http.StatusOK, get("/deliveries?endpoint=behind&limit=1"))
		require.Equal(t, "2500", page.Deliveries[0].EventID)
		require.Empty(t, harness.Decode[admin.DeliveryPage](t, http.StatusOK, get("/deliveries?endpoint=picky")).Deliveries)
	})

	t.Run("the oldest due delivery is found at any endpoint", func(t *testing.T) {
		w.Exec(`INSERT INTO outbox.deliveries (parcel, event_id, endpoint, attempts, failures, size, blocked, state, next_attempt_at)
			SELECT 0, 'old', name, 0, 0, 0, blocked, 'pending', at::timestamptz FROM (VALUES ('a', false, '9000-01-01Z'), ('b', false, '2003-01-01Z'),
				('c', true, '2000-01-01Z'), ('d', false, '2001-01-01Z'), ('e', false, '2002-01-01Z')) v (name, blocked, at)`)
		require.Equal(t, "2505 true", harness.Value[string](w, `SELECT pending || ' ' || (oldest_due_at = '2001-01-01Z') FROM outbox.status`))
	})

	t.Run("an endpoint that has caught up needs no attention", func(t *testing.T) {
		require.Contains(t, s.page("/"), "/console/endpoints/behind")
		w.Exec(`UPDATE outbox.deliveries SET next_attempt_at = now()`)
		require.NotContains(t, s.page("/"), "/console/endpoints/behind")
	})
}
