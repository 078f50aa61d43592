package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func deadReasons(w *harness.World) map[string]string {
	return harness.Value[map[string]string](w, `SELECT coalesce(json_object_agg(event_id, last_error), '{}') FROM outbox.deliveries WHERE state = 'dead'`)
}

func TestToastedPayloadArrivesWholeAndItsUpdateSendsNothing(t *testing.T) {
	w := harness.New(t)
	adopt(w, `(id text PRIMARY KEY, type text DEFAULT 'test', payload text, seen boolean)`)
	w.Run("OUTBOX_ENDPOINT_FORMAT=raw")
	noise := make([]byte, 2<<20)
	rand.Read(noise)
	payload := `["` + base64.StdEncoding.EncodeToString(noise) + `"]`
	w.Exec(`INSERT INTO legacy (id, payload) VALUES ('big', $1)`, payload)
	require.True(t, payload == bodyOf(w, "big"))
	w.Settle()

	// The relay will undo this, but the update is in the stream by then.
	w.Exec(`ALTER PUBLICATION outbox_relay_outbox SET (publish = 'insert, update, delete, truncate');
		UPDATE legacy SET seen = true; DELETE FROM legacy; TRUNCATE legacy; INSERT INTO legacy (id, payload) VALUES ('later', '{}')`)
	w.Receiver.Await("later")
	w.Quiesce()
	require.Len(t, w.Receiver.Requests("big"), 1)
	require.Empty(t, deadReasons(w))
}

func TestRowDeletedAtOnceIsRetriedFromTheRelaysCopyAfterARestart(t *testing.T) {
	w := harness.New(t)
	adopt(w, plainOutbox)
	w.Set("OUTBOX_ENDPOINT_RETRY=1h")
	w.Receiver.AnswerStatus(http.StatusServiceUnavailable)
	relay := w.Run()
	w.Exec(`INSERT INTO legacy VALUES ('failed', 'test', '{"n": 1}'); DELETE FROM legacy`)
	w.Until(`SELECT attempts = 1 FROM outbox.deliveries`)
	relay.Kill()
	w.Exec(`INSERT INTO legacy VALUES ('unseen', 'test', '{"n": 2}'); DELETE FROM legacy`)

	w.Exec(`UPDATE outbox.deliveries SET next_attempt_at = now()`)
	w.Receiver.AnswerStatus(http.StatusOK)
	w.Run()
	require.Equal(t, `{"type":"test","data":{"n": 1}}`, string(w.Receiver.AwaitArrival("failed", 2).Body))
	require.Equal(t, `{"type":"test","data":{"n": 2}}`, bodyOf(w, "unseen"))
}

func TestPartitionedTableSendsEachRowOnceWhereverItMoves(t *testing.T) {
	w := harness.New(t)
	adopt(w, `(id text, type text DEFAULT 'test', payload json DEFAULT '{}', stage int DEFAULT 0) PARTITION BY LIST (stage)`)
	w.Exec(`CREATE TABLE fresh PARTITION OF legacy FOR VALUES IN (0); CREATE TABLE done PARTITION OF legacy FOR VALUES IN (1);
		INSERT INTO legacy (id, stage) VALUES ('old-fresh', 0), ('old-done', 1)`)
	w.Run("OUTBOX_START=beginning")
	w.Exec(`INSERT INTO legacy VALUES ('moved-later'); INSERT INTO fresh VALUES ('direct')`)
	w.Quiesce()
	w.Exec(`INSERT INTO legacy VALUES ('moved-at-once'); UPDATE legacy SET stage = 1`)

	w.Exec(`CREATE TABLE added (stage int, payload json, type text, id text); ALTER TABLE legacy ATTACH PARTITION added FOR VALUES IN (2)`)
	w.Exec(`INSERT INTO legacy VALUES ('added', 'late', '[2]', 2)`)
	require.Equal(t, `{"type":"late","data":[2]}`, bodyOf(w, "added"))
	w.Quiesce()
	w.Exec(`DROP TABLE fresh`)
	rescan(w)
	require.ElementsMatch(t, []string{"old-fresh", "old-done", "moved-later", "direct", "moved-at-once", "added"}, w.Receiver.Accepted())
	require.Len(t, w.Receiver.Requests(), 6)
}

func TestRowsOfAnAttachedPartitionAreSentByAHealOfAll(t *testing.T) {
	w := harness.New(t)
	adopt(w, plainOutbox+` PARTITION BY HASH (id)`)
	w.Exec(`CREATE TABLE loaded ` + plainOutbox + `; INSERT INTO loaded VALUES ('loaded')`)
	w.Run()
	w.Exec(`ALTER TABLE legacy ATTACH PARTITION loaded FOR VALUES WITH (MODULUS 1, REMAINDER 0)`)
	w.Settle()
	require.Empty(t, w.Receiver.Requests())
	rescan(w)
	requireEachOnce(w, "loaded")
}

func TestUnusableRowsBecomeDeadDeliveriesAndLaterRowsFlow(t *testing.T) {
	w := harness.New(t)
	adopt(w, `(id text, type text DEFAULT 'test', payload text DEFAULT '{}', key text DEFAULT 'k',
		headers text, created_at timestamptz, deliver_at timestamp)`)
	rows := []struct{ id, column, value, cause string }{
		{"null", "payload", `NULL`, "its payload is null"},
		{"prose", "payload", `'not JSON'`, "not JSON"},
		{"scalar", "payload", `'42'`, "not a JSON object or array"},
		{"huge", "payload", `'["' || repeat('x', 25 * 1024 * 1024) || '"]'`, "over the limit"},
		{"untyped", "type", `NULL`, "its type"},
		{"two-lines", "type", `E'a\r\nb'`, "its type"},
		{"a.dot", "key", `'k'`, "its id"},
		{"headers", "headers", `'a=b'`, "headers"},
		{"infinity", "created_at", `'infinity'`, "its created_at"},
		{"minus-infinity", "created_at", `'-infinity'`, "its created_at"},
		{"year-10000", "created_at", `'10000-01-01 00:00Z'`, "its created_at"},
		{"never", "deliver_at", `'infinity'`, "its deliver_at"},
	}
	insert := func(source string) {
		for _, r := range rows {
			w.Exec(`INSERT INTO legacy (id, ` + r.column + `) VALUES ('` + source + r.id + `', ` + r.value + `)`)
		}
		w.Exec(`INSERT INTO legacy (id) VALUES ($1)`, source+"good")
	}
	insert("table-")
	w.Run("OUTBOX_START=beginning")
	insert("stream-")
	w.Exec(`INSERT INTO legacy (id) VALUES (NULL), (repeat('x', 200) || '1'), (repeat('x', 200) || '2')`)
	w.Quiesce()

	dead := deadReasons(w)
	for _, r := range rows {
		require.Contains(t, dead["table-"+r.id], r.cause, r.id)
		require.Contains(t, dead["stream-"+r.id], r.cause, r.id)
	}
	require.Contains(t, dead[""], "its id")
	require.Len(t, dead, 2*len(rows)+3)
	require.Equal(t, []string{"table-good", "stream-good"}, w.Receiver.Accepted())
}
