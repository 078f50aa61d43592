//go:build slow

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestRetentionPausesWhileHealing(t *testing.T) {
	w := harness.NewAlone(t, nil)
	r := w.Run()
	w.Insert("", "sent")
	w.Quiesce()
	harness.Eventually(t, "the horizon to pass the event", func() bool {
		w.Exec(`INSERT INTO outbox.events (type, payload) VALUES ('test', '{}')`)
		w.Settle()
		return harness.Value[bool](w, `SELECT horizon > e.xmin::text::bigint FROM outbox.checkpoint, outbox.events e WHERE id = 'sent'`)
	})
	r.Stop()
	open := openInsert(w, "open") // the heal waits for it
	w.Must("heal")
	w.Start("OUTBOX_RETENTION=1s").AwaitLog("open write transactions")
	awaitTwoSeconds(w)
	require.True(t, harness.Value[bool](w, `SELECT EXISTS (SELECT FROM outbox.events WHERE id = 'sent')`))
	require.NoError(t, open.Commit(harness.Context(t)))
	awaitPruned(w, "sent")
}

func TestRetentionLeavesWhatAHealNeedsAndThenWritesNothing(t *testing.T) {
	w := harness.NewAlone(t, map[string]string{"autovacuum": "off"})
	w.Run("OUTBOX_RETENTION=1s", "OUTBOX_DEAD_RETENTION=1s")
	w.Insert("", "before")
	w.Settle()
	open := w.Begin()
	_, err := open.Exec(harness.Context(t), `INSERT INTO outbox.events (id, type, payload) VALUES ('open', 'test', '{}')`)
	require.NoError(t, err)
	w.Insert("", "held")
	w.Settle()
	awaitPruned(w, "before")
	awaitTwoSeconds(w)
	require.Equal(t, 1, harness.Value[int](w, `SELECT count(*) FROM outbox.events JOIN outbox.attempts ON event_id = id`))

	require.NoError(t, open.Commit(harness.Context(t)))
	w.Settle()
	awaitPruned(w, "open", "held")
	const nextXID = `SELECT txid_snapshot_xmax(txid_current_snapshot())`
	harness.Eventually(t, "the relay to fall silent", func() bool {
		before := harness.Value[int64](w, nextXID)
		awaitTwoSeconds(w)
		return harness.Value[int64](w, nextXID) == before
	})
}

// awaitTwoSeconds waits until the relay has been running for that much longer, which is twice the tests' retention.
func awaitTwoSeconds(w *harness.World) {
	w.Until(`EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'outbox-relay leader%'
		AND query_start > $1::text::timestamptz + interval '2 seconds')`, harness.Value[string](w, `SELECT now()::text`))
}
