package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// A table that has been rewritten looks empty to every snapshot from before.
func TestHealFindsTheRowsOfATableThatIsRewrittenMeanwhile(t *testing.T) {
	w := harness.NewAlone(t, nil)
	sendAndStop(w, "before")
	w.Insert("k", "missed")
	w.Exec(`SELECT pg_replication_slot_advance(slot_name, pg_current_wal_flush_lsn())` + harness.Slot)
	older, migration := w.Begin(), w.Begin()
	_, err := older.Exec(t.Context(), `SELECT txid_current()`)
	require.NoError(t, err)
	w.Start().AwaitLog("need the open write transactions to end")

	_, err = migration.Exec(t.Context(), `ALTER TABLE outbox.events ADD token uuid DEFAULT gen_random_uuid()`)
	require.NoError(t, err)
	require.NoError(t, older.Rollback(t.Context()))
	w.Until(`SELECT bool_or(NOT granted) FROM pg_locks WHERE relation = 'outbox.events'::regclass`)
	require.NoError(t, migration.Commit(t.Context()))

	awaitHealed(w, "something else moved")
	w.Quiesce()
	require.Equal(t, []string{"before", "missed"}, w.Receiver.Accepted())
}
