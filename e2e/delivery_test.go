package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestCommittedEventIsSentAndRolledBackOneIsNot(t *testing.T) {
	w := harness.New(t)
	w.Run()
	w.Exec(`BEGIN; INSERT INTO outbox.events (id, type, payload) VALUES ('undone', 'test', '{}'); ROLLBACK`)
	w.Exec(`BEGIN; INSERT INTO outbox.events (id, type, payload) VALUES ('kept', 'test', '{}');
		SAVEPOINT s; INSERT INTO outbox.events (id, type, payload) VALUES ('undone-too', 'test', '{}'); ROLLBACK TO s; COMMIT`)
	w.Settle()

	require.Equal(t, []string{"kept"}, w.Receiver.Accepted())
	require.Equal(t, []string{"kept default 1 200"}, harness.Values[string](w,
		`SELECT concat_ws(' ', event_id, endpoint, attempt, status_code, error, response) FROM outbox.attempts`))
	require.Zero(t, harness.Value[int](w, `SELECT count(*) FROM outbox.deliveries`))
}

func TestPayloadBytesAreSignedAndSentUnchangedOnEveryAttempt(t *testing.T) {
	w := harness.New(t)
	w.Receiver.Answer(failFirst(1))
	w.Run("OUTBOX_ENDPOINT_RETRY=1100ms")
	const payload = "{\"b\":  \"<a>&amp; 😀 \\u00e9\",\r\n\t\"a\": 12345678901234567890, \"a\": 1.50}"
	w.Exec(`INSERT INTO outbox.events (id, type, payload, created_at) VALUES ('e', 'a "b" <é>', $1::text::json, '2026-01-01 01:00:00.25+01')`, payload)
	w.Receiver.Await("e")

	requests := w.Receiver.Requests()
	require.Len(t, requests, 2)
	for _, r := range requests {
		require.Equal(t, `{"type":"a \"b\" <é>","timestamp":"2026-01-01T00:00:00.25Z","data":`+payload+`}`, string(r.Body))
	}
	require.Less(t, requests[0].Header.Get("Webhook-Timestamp"), requests[1].Header.Get("Webhook-Timestamp"))
}

func TestLargestPayloadSurvivesParking(t *testing.T) {
	w := harness.New(t)
	w.Receiver.Answer(failFirst(1))
	w.Run("OUTBOX_ENDPOINT_RETRY=0s", "OUTBOX_ENDPOINT_FORMAT=raw", "OUTBOX_ENDPOINT_TIMEOUT=1m")
	payload := `["` + strings.Repeat("x", 25<<20-4) + `"]`
	w.Exec(`INSERT INTO outbox.events (id, type, payload) VALUES ('large', 'test', $1::text::json)`, payload)
	w.Insert("", "small")
	w.Receiver.Await("large", "small")

	for _, r := range w.Receiver.Requests("large") {
		require.True(t, string(r.Body) == payload, "the body of attempt %d differs", r.Attempt)
	}
}

func TestOnlyInsertsAreSent(t *testing.T) {
	w := harness.New(t)
	w.Run()
	_, err := w.DB.CopyFrom(t.Context(), pgx.Identifier{"outbox", "events"}, []string{"id", "type", "payload"},
		pgx.CopyFromRows([][]any{{"copied1", "test", "{}"}, {"copied2", "test", "[]"}}))
	require.NoError(t, err)
	w.Exec(`UPDATE outbox.events SET type = 'changed'; DELETE FROM outbox.events WHERE id = 'copied1'`)
	w.Exec(`TRUNCATE outbox.events`)
	w.Settle()

	require.ElementsMatch(t, []string{"copied1", "copied2"}, arrivals(w))
}

func TestRowsFromBeforeTheFirstStartAreSentOnceAndInOrder(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	require.Zero(t, harness.Value[int](w, `SELECT count(*)`+harness.Slot), "a slot would hold WAL until a relay runs")
	w.Insert("k", "c", "b")
	w.Insert("k", "a")
	w.Run()
	w.Insert("k", "later")
	w.Quiesce()

	require.Equal(t, []string{"c", "b", "a", "later"}, arrivals(w))
}

func TestTypesChooseTheEvents(t *testing.T) {
	w := harness.New(t)
	w.Run("OUTBOX_ENDPOINT_TYPES=order.*, user.created")
	w.Exec(`INSERT INTO outbox.events (id, type, payload, tenant) SELECT replace(type, '.', ':'), type, '{}', 'acme'
		FROM unnest('{order.paid,order.item.added,orders.paid,user.created,user.deleted}'::text[]) type`)
	w.Settle()

	require.ElementsMatch(t, []string{"order:paid", "order:item:added", "user:created"}, arrivals(w))
	require.Zero(t, harness.Value[int](w, `SELECT count(*) FROM outbox.deliveries`))
}

func TestEventHeadersCannotReplaceTheRelays(t *testing.T) {
	w := harness.New(t)
	w.Receiver.Answer(failFirst(1))
	w.Run("OUTBOX_ENDPOINT_HEADERS=Authorization: Bearer ours", "OUTBOX_ENDPOINT_RETRY=0s")
	headers, err := json.Marshal(map[string]string{
		"traceparent": "00-abc-def-01", "authorization": "theirs", "WEBHOOK-SIGNATURE": "v1,AAAA", "webhook-id": "other",
		"Host": "other.example", "Content-Length": "1", "Transfer-Encoding": "chunked", "Content-Type": "text/plain",
	})
	require.NoError(t, err)
	w.Exec(`INSERT INTO outbox.events (id, type, payload, headers) VALUES ('e', 'test', '{}', $1)`, headers)
	w.Receiver.Await("e")

	for _, r := range w.Receiver.Requests() {
		require.Equal(t, "00-abc-def-01", r.Header.Get("Traceparent"))
		require.Equal(t, []string{"Bearer ours"}, r.Header["Authorization"])
		require.Equal(t, []string{"application/json"}, r.Header["Content-Type"])
		require.Len(t, r.Header["Webhook-Signature"], 1)
	}
}

func TestScheduledEventWaitsWithoutHoldingTheSlotOrItsKey(t *testing.T) {
	w := harness.New(t)
	relay := w.Run()
	w.Exec(`INSERT INTO outbox.events (id, type, key, payload, deliver_at) VALUES
		('next-year', 'test', 'k', '{}', now() + interval '1 year'),
		('past', 'test', 'k', '{}', now() - interval '1 year'),
		('now', 'test', 'k', '{}', now()),
		('plain', 'test', 'k', '{}', NULL),
		('soon', 'test', 'k', '{}', now() + interval '2 seconds')`)
	w.Settle()
	relay.Stop()
	w.Run()
	w.Receiver.Await("soon")
	w.Until(`SELECT pending = 1 FROM outbox.status`)

	require.Equal(t, []string{"past", "now", "plain", "soon"}, arrivals(w))
	due := harness.Value[time.Time](w, `SELECT deliver_at FROM outbox.events WHERE id = 'soon'`)
	require.False(t, w.Receiver.Requests("soon")[0].At.Before(due))
	require.True(t, harness.Value[bool](w, `SELECT next_attempt_at = deliver_at FROM outbox.deliveries JOIN outbox.events ON id = event_id`))
}

func TestEndpointWithoutItsVariablesCollectsDeliveries(t *testing.T) {
	w := harness.New(t)
	w.Run().Stop()
	relay := w.Run("OUTBOX_ENDPOINT_URL=", "OUTBOX_ENDPOINT_SECRET=")
	w.Insert("k", "a", "b")
	w.Settle()
	require.Empty(t, w.Receiver.Requests())
	require.Equal(t, "paused", harness.Value[string](w, `SELECT state FROM outbox.endpoints`))

	relay.Stop()
	w.Run()
	w.Quiesce()
	require.Equal(t, []string{"a", "b"}, arrivals(w))
}

// arrivals lists the id of each request, repeats included.
func arrivals(w *harness.World) (ids []string) {
	for _, r := range w.Receiver.Requests() {
		ids = append(ids, r.ID)
	}
	return ids
}

// failFirst refuses the first n attempts of each event.
func failFirst(n int) harness.Answer {
	return func(r *harness.Request, _ http.Header) int {
		if r.Attempt <= n {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	}
}
