package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// everyPage follows a list's cursor to its end, and describes each event or delivery.
func everyPage(w *harness.World, limit int, args ...string) (listed []string) {
	w.T.Helper()
	for after := ""; ; {
		var page struct {
			Events     []admin.Event
			Deliveries []struct {
				ID       string `json:"event_id"`
				Endpoint string
			}
			Next *string
		}
		out := w.Must(slices.Concat(args, []string{"--json", fmt.Sprint("--limit=", limit), "--after=" + after})...)
		require.NoError(w.T, json.Unmarshal([]byte(out), &page))
		require.LessOrEqual(w.T, len(page.Events)+len(page.Deliveries), limit)
		for _, e := range page.Events {
			listed = append(listed, e.ID+" "+e.FoundIn)
		}
		for _, d := range page.Deliveries {
			listed = append(listed, d.ID+" "+d.Endpoint)
		}
		if page.Next == nil {
			return listed
		}
		after = *page.Next
	}
}

func TestEventsListMergesEveryPlaceNewestFirst(t *testing.T) {
	w := harness.New(t)
	adopt(w, `(id bigint PRIMARY KEY, type text DEFAULT 'test', payload jsonb DEFAULT '{}', tenant text, created_at timestamp)`)
	refuseOnly(w, "parked")
	w.Run("OUTBOX_ENDPOINT_RETRY=1h", "OUTBOX_RETENTION=forever")
	w.Exec(`
		INSERT INTO outbox.events (id, type, key, tenant, payload, created_at) VALUES
			('old', 'a', 'k', 'acme', '{}', '2020-01-01Z'), ('twin', 'b', NULL, NULL, '{}', '2020-01-01Z'),
			('parked', 'a', 'k', 'acme', '{"card":"4242"}', '2022-01-01Z'), ('sent', 'a', NULL, 'acme', '{}', now()), ('future', 'b', '', '', '{}', '9000-01-01Z');
		INSERT INTO legacy (id, tenant, created_at) VALUES (9, 'acme', '2021-01-01'), (10, NULL, '2021-01-01'), (11, 'acme', NULL), (12, NULL, 'infinity');
		DELETE FROM outbox.events WHERE id IN ('parked', 'sent')`)
	w.Settle()
	w.Until(`SELECT pending = 1 FROM outbox.status`)
	w.Exec(`INSERT INTO outbox.attempts SELECT * FROM outbox.attempts`)

	all := []string{"future table", "sent attempts", "parked deliveries", "10 adopted_table", "9 adopted_table", "twin table", "old table",
		"12 adopted_table", "11 adopted_table"}
	for _, limit := range []int{1, 4, 50} {
		require.Equal(t, all, everyPage(w, limit, "events", "list"))
	}
	for flag, want := range map[string][]string{
		"--tenant=acme":      {all[2], all[4], all[6], all[8]},
		"--key=k":            {all[2], all[6]},
		"--type=b":           {all[0], all[5]},
		"--since=2021-01-01": all[:5],
		"--since=1h":         all[:2],
		"--tenant=nobody":    nil,
	} {
		require.Equal(t, want, everyPage(w, 2, "events", "list", flag), flag)
	}
	text := w.Must("events", "list")
	require.Regexp(t, `parked +2022-01-01T00:00:00Z +a +acme +k +\(row gone\)`, text)
	require.NotContains(t, text+w.Must("events", "list", "--json"), "4242")
}

func TestEventsListPagesThroughATableWithoutTimesAndPastManyAttempts(t *testing.T) {
	w := harness.New(t)
	adopt(w, `(id uuid PRIMARY KEY, aggregatetype text DEFAULT 'test', payload jsonb DEFAULT '{}')`)
	w.Migrate()
	const first, second, third = "ffffffff-0000-0000-0000-000000000001", "00000000-0000-0000-0000-000000000002", "88888888-0000-0000-0000-000000000003"
	for _, id := range []string{first, second, third} {
		w.Exec(`INSERT INTO legacy (id) VALUES ($1)`, id)
	}
	require.Equal(t, []string{third + " adopted_table", second + " adopted_table", first + " adopted_table"}, everyPage(w, 1, "events", "list"))

	w.Insert("", "retried")
	w.Exec(`INSERT INTO outbox.attempts SELECT now(), i, 1, 500, CASE i WHEN 1 THEN 'gone' WHEN 2 THEN $1 ELSE 'retried' END, 'x' FROM generate_series(1, 4500) i`, first)
	require.ElementsMatch(t, []string{"retried table", "gone attempts", third + " adopted_table", second + " adopted_table", first + " adopted_table"},
		everyPage(w, 50, "events", "list"))
}

func TestDeliveriesListShowsUnfinishedWorkNewestFirst(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("dying", "--retry", "github", "--ordering", "none").AnswerStatus(500)
	w.AddEndpoint("paused")
	w.Must("endpoints", "pause", "paused")
	w.Run()
	for i, id := range []string{"a", "b", "c"} {
		w.Insert("k", id)
		w.Until(`SELECT dead = $1 FROM outbox.status`, i+1)
	}
	dead := []string{"c dying", "b dying", "a dying"}
	require.Equal(t, []string{"c paused", "c dying", "b paused", "b dying", "a paused", "a dying"}, everyPage(w, 3, "deliveries", "list"))
	require.Equal(t, dead, everyPage(w, 2, "deliveries", "list", "--dead"))
	require.Equal(t, dead, everyPage(w, 2, "deliveries", "list", "--dead", "--endpoint=dying"))
	require.Equal(t, []string{"c paused", "b paused", "a paused"}, everyPage(w, 2, "deliveries", "list", "--endpoint=paused"))
	require.Equal(t, "No deliveries.\n", w.Must("deliveries", "list", "--dead", "--endpoint=paused"))
	require.Regexp(t, `c +paused +test +pending +0 +behind a`, w.Must("deliveries", "list"))
}

func TestHistoryCommandsNameWhatIsWrongAndKeepTextAsText(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	w.Insert("two\nlines\tand \x1b[2J", "e")
	require.Contains(t, w.Must("events", "list"), "two lines and \\x1b[2J\n")
	require.Contains(t, w.Must("events", "show", " e\n"), "two lines and \\x1b[2J\n")
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{"events", "list", "--tenant="}, 2, "--tenant is empty"},
		{[]string{"events", "list", "--since=yesterday"}, 2, "an age (2h, 3d)"},
		{[]string{"events", "list", "--limit=0"}, 2, "limit: must be from 1"},
		{[]string{"events", "list", "--after=e"}, 2, "not a cursor"},
		{[]string{"deliveries", "list", "--after=eyJvIjp7fX0"}, 2, "not a cursor"}, // one of events
		{[]string{"deliveries", "list", "--endpoint=nobody"}, 1, `no endpoint "nobody"`},
		{[]string{"events", "show", "E"}, 1, `no event "E"`},
		{[]string{"events", "show", ""}, 2, "id: is empty"},
		{[]string{"events", "show", "e", "--endpoint=nobody"}, 1, `no endpoint "nobody"`},
	} {
		out := w.Command(nil, c.args...)
		require.Equal(t, c.status, out.Status, c.args)
		require.Contains(t, out.Stderr, c.says)
	}
}
