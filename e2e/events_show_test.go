package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func shownEvent(w *harness.World, args ...string) (e admin.EventDetail) {
	w.T.Helper()
	out := w.Command([]string{"OUTBOX_ENCRYPTION_KEY="}, append([]string{"events", "show", "--json"}, args...)...)
	require.Zero(w.T, out.Status, out.Stderr)
	require.NoError(w.T, json.Unmarshal([]byte(out.Stdout), &e))
	return e
}

// verdictsOn gives each endpoint's verdict, followed by the codes of its reasons.
func verdictsOn(w *harness.World, args ...string) map[string]string {
	w.T.Helper()
	verdicts := map[string]string{}
	for _, v := range shownEvent(w, args...).Endpoints {
		if v.Removed {
			v.Endpoint += " (removed)"
		}
		verdicts[v.Endpoint] = v.Verdict
		for _, r := range v.Reasons {
			verdicts[v.Endpoint] += " " + r.Code
		}
	}
	return verdicts
}

func TestEventsShowGivesEachEndpointItsVerdict(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("ok", "--tenant=acme", "--retry=10ms").Answer(func(r *harness.Request, _ http.Header) int {
		if r.Attempt == 1 {
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
	w.AddEndpoint("retrying", "--retry=1h").AnswerStatus(500)
	w.AddEndpoint("dying", "--retry=github").AnswerStatus(500)
	w.AddEndpoint("gone").AnswerStatus(http.StatusGone)
	w.AddEndpoint("other", "--tenant=other")
	w.AddEndpoint("users", "--types=user.*")
	w.AddEndpoint("large", "--filter=payload.total > 100")
	for _, name := range []string{"paused", "dropped"} {
		w.AddEndpoint(name)
		w.Must("endpoints", "pause", name)
	}
	r := w.Run()
	insert := func(id, deliverAt string) {
		w.Exec(`INSERT INTO outbox.events (id, type, key, tenant, payload, headers, deliver_at)
			VALUES ($1, 'order.paid', 'k', 'acme', '{"total":  42, "card": "secret"}', '{"x-trace": "secret"}', nullif($2, '')::timestamptz)`, id, deliverAt)
	}
	insert("first", "")
	w.Until(`SELECT state = 'disabled' FROM outbox.endpoints WHERE name = 'gone'`)
	insert("second", "")
	insert("scheduled", "9000-01-01Z")
	w.Settle()
	w.Until(`SELECT count(*) = 2 FROM outbox.attempts WHERE status_code = 200`)
	w.Until(`SELECT count(*) = 3 FROM outbox.deliveries WHERE state = 'dead'`)
	w.Until(`SELECT attempts = 1 FROM outbox.deliveries WHERE endpoint = 'retrying' AND event_id = 'first'`)
	w.Must("discard", "--endpoint=dropped", "--event=first")
	w.AddEndpoint("later")

	require.Equal(t, map[string]string{
		"ok": "delivered accepted", "retrying": "pending retry", "dying": "dead last_error", "gone": "dead last_error",
		"paused": "pending due endpoint_paused", "dropped": "discarded discarded", "later": "not_subscribed created_later",
		"other": "not_subscribed tenant", "users": "not_subscribed type", "large": "not_subscribed filter",
	}, verdictsOn(w, "first"))
	second := verdictsOn(w, "second")
	require.Equal(t, []string{"pending behind", "missed endpoint_disabled"}, []string{second["retrying"], second["gone"]})
	require.Equal(t, map[string]string{"ok": "pending scheduled"}, verdictsOn(w, "scheduled", "--endpoint=ok"))
	require.Contains(t, w.Must("events", "show", "second"), "retrying: pending (behind event first of its key)\n")

	text := w.Must("events", "show", "first")
	require.Regexp(t, `ok: delivered \(accepted at \S+\)\n +#1 .* ms +503\n +#2 .* ms +200\n`, text)
	require.NotContains(t, text+w.Must("events", "show", "first", "--json"), "secret")
	require.Equal(t, `{"total":  42, "card": "secret"}`, *shownEvent(w, "first", "--payload").Payload)

	r.Stop()
	awaitNoLeader(w)
	insert("unread", "")
	require.Equal(t, "not_yet_read no_relay", verdictsOn(w, "unread")["ok"])
	require.Equal(t, "pending retry no_relay", verdictsOn(w, "first")["retrying"])
	w.Must("endpoints", "resume", "gone", "--skip-missed")
	require.Equal(t, "missed skipped", verdictsOn(w, "second")["gone"])

	w.Run("OUTBOX_ENCRYPTION_KEY=")
	w.Until(`SELECT problem <> '' FROM outbox.endpoints WHERE name = 'retrying'`)
	require.Contains(t, verdictsOn(w, "first")["retrying"], "endpoint_problem")
}

func TestEventsShowOutlivesTheRowAndTheEndpoint(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("reused", "--tenant=acme")
	w.AddEndpoint("waiting", "--tenant=acme", "--types=slow", "--retry=1h").AnswerStatus(500)
	var others strings.Builder
	for i := range 11 {
		fmt.Fprintf(&others, `{"name": "t%[1]d", "tenant": "t%[1]d", "url": %[2]q, "secret": %[3]q}`+"\n", i, w.Receiver.URL, harness.Secret)
	}
	require.Zero(t, w.Pipe(others.String(), "endpoints", "import").Status)
	w.Run()
	w.InsertFor("acme", "slow", "parked")
	w.InsertFor("acme", "fast", "sent")
	w.Settle()
	w.Until(`SELECT count(*) = 3 FROM outbox.attempts`)
	w.Exec(`DELETE FROM outbox.events`)

	parked := shownEvent(w, "parked", "--payload")
	require.Equal(t, []any{"deliveries", "acme", "{}", 11}, []any{parked.FoundIn, *parked.Tenant, *parked.Payload, parked.OtherEndpoints})
	require.Equal(t, map[string]string{"reused": "delivered accepted", "waiting": "pending retry"}, verdictsOn(w, "parked"))
	require.Equal(t, map[string]string{"t3": "not_subscribed tenant"}, verdictsOn(w, "parked", "--endpoint=t3"))
	require.Equal(t, "attempts", shownEvent(w, "sent").FoundIn)
	require.Equal(t, map[string]string{"reused": "delivered accepted"}, verdictsOn(w, "sent"))

	w.Must("endpoints", "remove", "reused")
	w.AddEndpoint("reused")
	require.Equal(t, map[string]string{"reused (removed)": "delivered accepted", "reused": "not_subscribed created_later", "waiting": "pending retry"},
		verdictsOn(w, "parked"))
}

func TestEventsShowDoesNotTakeAnAdoptedRowWithoutARecordForUnread(t *testing.T) {
	w := harness.New(t)
	adopt(w, plainOutbox)
	w.Exec(`INSERT INTO legacy (id) VALUES ('before')`)
	r := w.Run("OUTBOX_START=now")
	w.Exec(`INSERT INTO legacy (id) VALUES ('sent')`)
	w.Quiesce()
	require.Equal(t, "adopted_table", shownEvent(w, "sent").FoundIn)
	require.Equal(t, "delivered accepted", verdictsOn(w, "sent")["default"])
	require.Equal(t, "not_subscribed before_start", verdictsOn(w, "before")["default"])
	r.Stop()

	w.Run("OUTBOX_RETENTION=1s")
	awaitPruned(w, "sent")
	require.Equal(t, "unknown pruned", verdictsOn(w, "sent")["default"])
}
