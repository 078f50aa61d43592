package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// apiPages follows a list to its end, two items at a time, and returns one field of each.
func apiPages(c *apiClient, target, list, field string) (values []any) {
	for after, more := "", true; more; {
		page := apiResult[map[string]any](c, "GET "+target+"&limit=2&after="+after, "")
		require.LessOrEqual(c.t, len(page[list].([]any)), 2)
		for _, item := range page[list].([]any) {
			values = append(values, item.(map[string]any)[field])
		}
		after, more = page["next"].(string)
	}
	return values
}

func apiHistory(t *testing.T, w *harness.World, c, _ *apiClient) {
	r := c.add("past")
	w.InsertFor("past", "t", "past-1", "past-2")
	w.Quiesce()
	r.AnswerStatus(http.StatusInternalServerError)
	w.InsertFor("past", "t", "past-3", "past-4", "past-5")
	w.Quiesce()

	all := []any{"past-5", "past-4", "past-3", "past-2", "past-1"}
	require.Equal(t, all, apiPages(c, "/events?tenant=past&since=1h", "events", "id"))
	require.ElementsMatch(t, all[:3], apiPages(c, "/deliveries?endpoint=past&dead=true", "deliveries", "event_id"))
	require.ElementsMatch(t, all, apiPages(c, "/endpoints/past/attempts?failed=false", "attempts", "event_id"))
	require.ElementsMatch(t, all[:3], apiPages(c, "/endpoints/past/attempts?failed=true", "attempts", "event_id"))
	for target, command := range map[string]string{
		"/events?tenant=past&limit=2": "events list --tenant past --limit 2",
		"/events/past-3?payload=true": "events show past-3 --payload",
		"/deliveries?endpoint=past":   "deliveries list --endpoint past",
	} {
		require.JSONEq(t, w.Must(strings.Fields(command+" --json")...), c.ok("GET "+target, ""))
	}

	w.Exec(`INSERT INTO outbox.events (id, type, payload) VALUES ('large', 't', json_build_array(repeat('x', 1 << 20)))`)
	requireProblem(t, c.do("GET /events/large?payload=true", ""), http.StatusUnprocessableEntity, "query.payload")
	c.ok("GET /events/large", "")
}

func apiRepairs(t *testing.T, w *harness.World, c, other *apiClient) {
	const replay, key = "POST /endpoints/mend/replay", "Idempotency-Key"
	r := c.add("mend")
	r.AnswerStatus(http.StatusInternalServerError)
	w.InsertFor("mend", "t", "mend-1", "mend-2", "mend-3")
	w.Quiesce()
	r.AnswerStatus(http.StatusOK)

	require.JSONEq(t, w.Must("replay", "--endpoint=mend", "--dead", "--dry-run", "--json"), c.ok(replay, `{"dead": true, "dry_run": true}`))
	require.EqualValues(t, 1, apiResult[admin.Discarded](c, "POST /endpoints/mend/discard", `{"event": "mend-3"}`).Discarded)
	require.EqualValues(t, 2, apiResult[admin.Replayed](c, replay, `{"dead": true}`).Revived)
	w.Quiesce()
	require.ElementsMatch(t, []string{"mend-1", "mend-2"}, r.Accepted())

	requireProblem(t, c.do(replay, `{"event": "absent"}`, key, "mend"), http.StatusNotFound) // which does not spend the key
	first := c.ok(replay, `{"since": "1h"}`, key, "mend")
	w.Quiesce()
	require.Len(t, r.Requests(), 3+2+3)
	require.Equal(t, first, other.ok(replay, `{"since": "1h"}`, key, "mend"))
	requireProblem(t, other.do(replay, `{"since": "2h"}`, key, "mend"), http.StatusConflict)
	w.Quiesce()
	require.Len(t, r.Requests(), 3+2+3)

	require.JSONEq(t, w.Must("erase", "--tenant=mend", "--dry-run", "--json"), c.ok("POST /erase", `{"tenant": "mend", "dry_run": true}`))
	requireProblem(t, c.do("POST /endpoints/mend/discard", `{"event": "mend-1"}`), http.StatusNotFound)
	require.Contains(t, c.ok("GET /jobs", ""), "mend-1")
	require.EqualValues(t, 3, apiResult[admin.Erased](c, "POST /erase", `{"tenant": "mend"}`).Events)
	requireProblem(t, c.do("GET /events/mend-1", ""), http.StatusNotFound)
	c.ok("POST /erase", `{"key": "alice@example.com"}`)
	require.NotContains(t, c.ok("GET /jobs", "")+c.Log(), "alice")
	require.NotContains(t, c.ok("GET /jobs", ""), "mend-1")

	done := harness.Values[any](w, `SELECT id FROM outbox.jobs WHERE state = $1 ORDER BY started_at DESC`, store.JobDone)
	require.Equal(t, done, apiPages(other, "/jobs?state=done", "jobs", "id"))
}
