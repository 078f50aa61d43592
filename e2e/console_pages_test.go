package e2e

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestConsolePages(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	shop := w.AddEndpoint("shop", "--retry", "none")
	a := w.RunAdmin()
	s := signInToConsole(t, a, harness.AdminToken)
	require.Contains(t, s.page("/"), ">Healthy<")

	t.Run("the activity counts each attempt, and forgets after a week", func(t *testing.T) {
		w.Exec(`INSERT INTO outbox.activity SELECT date_trunc('minute', now() - age), 1000, 0, array_fill(0, '{15}') || 1000 FROM unnest('{6d,8d}'::interval[]) age`)
		w.InsertMany("fine", 7)
		w.Quiesce()
		shop.AnswerStatus(http.StatusBadGateway)
		w.Insert("k", "first", "second", "third")
		w.Until(`SELECT dead = 3 FROM outbox.status`)
		assert.Equal(t, "1010 3 1010", harness.Value[string](w,
			`SELECT concat_ws(' ', sum(attempts), sum(failures), sum((SELECT sum(n) FROM unnest(latency) n))) FROM outbox.activity`))
		assert.Contains(t, s.page("/"), "Delivered: 7,")
		assert.Contains(t, s.page("/?range=7d"), "Delivered: 1,007,")
		assert.Regexp(t, `(?s)needs attention.*30% of attempts.*/console/dead\?endpoint=shop">3<`, s.page("/"))
	})

	t.Run("chosen deliveries keep their order, and a second post sends nothing", func(t *testing.T) {
		shop.AnswerStatus(http.StatusOK)
		chosen := url.Values{}
		for _, id := range s.listedEvents("/dead") {
			chosen.Add("delivery", "shop "+id)
		}
		assert.Contains(t, s.act("/dead", chosen), "Queued 3 deliveries")
		w.Quiesce()
		assert.Equal(t, []string{"first", "second", "third"}, shop.Accepted()[7:])
		assert.Contains(t, s.act("/dead", chosen), "Queued 0 deliveries")
		assert.Contains(t, s.act("/dead", url.Values{"delivery": {"shop"}, "do": {"discard"}}), "event: is empty")
	})

	t.Run("an event's page has the body that was sent", func(t *testing.T) {
		assert.Contains(t, s.page("/events/first"), strings.ReplaceAll(string(shop.Requests("first")[0].Body), `"`, "&#34;"))
	})

	t.Run("an edit changes only what was edited", func(t *testing.T) {
		w.Must("endpoints", "update", "shop", "--timeout", "3s")
		page := s.act("/endpoints/shop/edit", url.Values{"url": {""}, "timeout": {"15s"}, "was-timeout": {"15s"}, "rate": {"900/s"}, "was-rate": {"none"}})
		assert.Regexp(t, `(?s)Saved.*<dd>3s</dd>.*<dd>900/s</dd>`, page)
		assert.Contains(t, s.act("/endpoints/shop/test", nil), "accepted with status 200")
	})

	t.Run("attempts are paged through ties and long runs of successes", func(t *testing.T) {
		w.AddEndpoint("busy")
		w.Exec(`INSERT INTO outbox.attempts (event_id, endpoint, attempt, duration_ms, started_at, status_code)
			SELECT 'a' || lpad(i::text, 5, '0'), 'busy', 1, 1, now() + i / 7 * interval '1 ms', CASE WHEN i <= 60 THEN NULL WHEN i > 20200 THEN 500 ELSE 200 END
			FROM generate_series(1, 20260) i
			UNION ALL SELECT 'namesake', 'busy', 1, 1, now() - interval '1 hour', 500`)
		var want []string
		for i := 20260; i > 0; i-- {
			if i <= 60 || i > 20200 {
				want = append(want, fmt.Sprintf("a%05d", i))
			}
		}
		assert.Equal(t, want, s.listedEvents("/endpoints/busy?show=failed"))
	})

	t.Run("pending deliveries are counted up to a limit, and listed as they fall due", func(t *testing.T) {
		assert.Contains(t, s.act("/endpoints/busy/pause", nil), "Paused.")
		w.Must("endpoints", "pause", "shop")
		w.Exec(`INSERT INTO outbox.events (id, type, payload, deliver_at)
			SELECT 'later' || i, 'test', '{}', now() + (1 + i / 4) * interval '1 hour' FROM generate_series(1, 70) i`)
		w.Insert("held", "head", "behind")
		w.Settle()
		listed := s.listedEvents("/endpoints/busy?show=pending")
		require.Len(t, listed, 71)
		assert.Equal(t, []string{"head", "later1", "later70"}, []string{listed[0], listed[1], listed[70]})
		assert.Contains(t, s.page("/"), `busy?show=pending">72<`)
		w.InsertMany("many", 1000)
		w.Settle()
		assert.Contains(t, html.UnescapeString(s.page("/endpoints")), `busy?show=pending">1,000+<`)
	})

	t.Run("a large payload is cut short", func(t *testing.T) {
		w.Exec(`INSERT INTO outbox.events (id, type, key, payload) VALUES ('large', 'test', repeat('k', 500000), json_build_array(repeat('é', 500000)))`)
		assert.Less(t, len(s.page("/events/large")), 100_000)
		assert.Less(t, len(s.page("/events")), 100_000)
	})

	t.Run("a wrong address is explained", func(t *testing.T) {
		for path, status := range map[string]int{
			"/events/none": 404, "/endpoints/none": 404, "/dead?endpoint=none": 404, "/events/%00": 422, "/events?key=%ff": 422,
			"/endpoints?q=%00": 422, "/endpoints?state=odd": 422, "/endpoints/shop?after=x": 422, "/?range=odd": 200,
		} {
			assert.Equal(t, status, s.get(path).Status, path)
		}
		assert.NotContains(t, s.page("/endpoints?q=SHO"), "busy")
	})

	t.Run("a replica that can't deliver says why", func(t *testing.T) {
		s.relay = w.StartAdmin("OUTBOX_DATABASE_URL=" + w.Server.URL("missing"))
		reply := s.get("/")
		assert.Equal(t, http.StatusServiceUnavailable, reply.Status)
		assert.Contains(t, reply.Body, "check that Postgres is up")

		a.Stop()
		s.relay = w.StartAdmin("OUTBOX_ENVIRONMENT=staging")
		harness.Eventually(t, "the overview to name the cause", func() bool { return strings.Contains(s.page("/"), "outbox-relay claim") })
		assert.Contains(t, s.page("/"), ">Not delivering<")
	})
}
