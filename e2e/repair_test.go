package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func repairResult[T any](w *harness.World, args ...string) (result T) {
	w.T.Helper()
	require.NoError(w.T, json.Unmarshal([]byte(w.Must(append(args, "--json")...)), &result))
	return result
}

func replay(w *harness.World, name string, flags ...string) admin.Replayed {
	w.T.Helper()
	return repairResult[admin.Replayed](w, append([]string{"replay", "--endpoint", name}, flags...)...)
}

func discard(w *harness.World, name string, flags ...string) int64 {
	w.T.Helper()
	return repairResult[admin.Discarded](w, append([]string{"discard", "--endpoint", name}, flags...)...).Discarded
}

// ledgerFaults lists what must be true at no commit: one statement sees one moment.
const ledgerFaults = `
	SELECT format('%s at %s has blocked = %s', event_id, endpoint, blocked) FROM (
		SELECT *, seq IS NOT NULL AND seq > min(seq) OVER (PARTITION BY endpoint, key_hash) AS behind FROM outbox.deliveries) d WHERE blocked <> behind
	UNION ALL SELECT format('parcel %s is orphaned', id) FROM outbox.parcels WHERE NOT EXISTS (SELECT FROM outbox.deliveries WHERE parcel = id)
	UNION ALL SELECT format('%s has no parcel', event_id) FROM outbox.deliveries WHERE NOT EXISTS (SELECT FROM outbox.parcels WHERE parcel = id)`

func requireSoundLedger(w *harness.World) {
	w.T.Helper()
	require.Empty(w.T, harness.Values[string](w, ledgerFaults))
}

// insertKeyed commits n events, whose ids are prefix1, prefix2 and so on, over this many keys.
func insertKeyed(w *harness.World, prefix string, n, keys int) {
	w.T.Helper()
	w.Exec(`INSERT INTO outbox.events (id, type, key, payload) SELECT $1::text || i, 'test', 'k' || i % $3::int, '{}' FROM generate_series(1, $2::int) i`,
		prefix, n, keys)
}

// requireKeyOrder checks that these ids are those of all the table's events, in the order of insertion within each key.
func requireKeyOrder(w *harness.World, ids []string) {
	w.T.Helper()
	require.Len(w.T, ids, harness.Value[int](w, `SELECT count(*) FROM outbox.events`))
	require.Empty(w.T, harness.Values[string](w, `
		SELECT id FROM (
			SELECT id, insert_order, lag(insert_order) OVER (PARTITION BY key ORDER BY n) AS previous
			FROM unnest($1::text[]) WITH ORDINALITY AS a (id, n) JOIN outbox.events USING (id) WHERE key <> '') e
		WHERE previous >= insert_order LIMIT 10`, ids), "these came after a later event of their key")
}

// kill leaves the default endpoint with a dead delivery of each id, and a running relay whose receiver accepts again.
func kill(w *harness.World, key string, ids ...string) {
	w.T.Helper()
	w.Set("OUTBOX_ENDPOINT_RETRY=10ms")
	w.Receiver.AnswerStatus(http.StatusInternalServerError)
	w.Run()
	w.Insert(key, ids...)
	w.Until(`SELECT dead = $1 FROM outbox.status`, len(ids))
	w.Receiver.AnswerStatus(http.StatusOK)
}

func TestRepairsRefuseWrongInputByName(t *testing.T) {
	w := harness.New(t)
	sendAndStop(w, "a")
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"replay", "--dead"}, 2, "--endpoint"},
		{[]string{"replay", "--endpoint=default"}, 2, "exactly one of --dead, --event and --since"},
		{[]string{"replay", "--endpoint=default", "--dead", "--event=a"}, 2, "exactly one"},
		{[]string{"replay", "--endpoint=default", "--dead", "--until=1h"}, 2, "until: needs --since"},
		{[]string{"replay", "--endpoint=default", "--since=1h", "--until=2h"}, 2, "must be later"},
		{[]string{"replay", "--endpoint=default", "--since=2026-03-01 12:00:00"}, 2, "with a zone"},
		{[]string{"replay", "--endpoint=nobody", "--dead"}, 1, `no endpoint "nobody"`},
		{[]string{"replay", "--endpoint=default", "--event=b"}, 1, `no event "b"`},
		{[]string{"discard", "--endpoint=default"}, 2, "exactly one of --dead, --event and --all"},
		{[]string{"discard", "--endpoint=default", "--event= "}, 2, "no empty value"},
		{[]string{"discard", "--endpoint=default", "--event=a"}, 1, "no pending or dead delivery"},
		{[]string{"erase", "--key="}, 2, "no empty value"},
		{[]string{"erase", "--key=k", "--tenant=t"}, 2, "exactly one"},
	} {
		out := w.Command(nil, c.args...)
		require.Equal(t, c.status, out.Status, fmt.Sprint(c.args, out))
		require.Contains(t, out.Stderr, c.want)
	}
	require.Zero(t, harness.Value[int](w, `SELECT revision FROM outbox.checkpoint`))
}
