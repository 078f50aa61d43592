package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

const dropTheSlot = `SELECT pg_drop_replication_slot(slot_name)` + harness.Slot

func TestDroppedSlotHealsAndIsShownAsAPossibleGap(t *testing.T) {
	w := harness.New(t)
	sendAndStop(w, "before")
	require.Empty(t, shownStatus(w).PossibleGaps, "the first start is no gap")
	w.Insert("k", "z", "deleted", "y")
	w.Exec(`BEGIN; SAVEPOINT s; INSERT INTO outbox.events (id, type, key, payload) VALUES ('x', 'test', 'k', '{}'); RELEASE s; COMMIT`)
	w.Exec(`DELETE FROM outbox.events WHERE id = 'deleted'`)
	w.Exec(`VACUUM FREEZE outbox.events`)
	w.Exec(dropTheSlot)
	require.Equal(t, "missing", shownStatus(w).SlotState)

	w.Run().AwaitLog("the replication slot was dropped")
	requireEachOnce(w, "before", "z", "y", "x")
	require.Equal(t, []string{"before", "z", "y", "x"}, w.Receiver.Accepted())
	require.Regexp(t, `Possible gap .*the replication slot was dropped; healed, with 3 recovered`, w.Must("status"))
}

func TestInvalidatedSlotHeals(t *testing.T) {
	w := harness.NewAlone(t, map[string]string{"max_slot_wal_keep_size": "1MB"})
	sendAndStop(w, "before")
	require.NotNil(t, shownStatus(w).SafeWALBytes)
	for _, id := range []string{"a", "b", "c"} {
		w.Insert("k", id)
		w.Exec(`SELECT pg_switch_wal()`)
	}
	w.Exec(`CHECKPOINT`)
	require.Equal(t, "lost", shownStatus(w).SlotState)

	w.Run()
	requireEachOnce(w, "before", "a", "b", "c")
	require.EqualValues(t, 3, *awaitHealed(w, "invalidated").Recovered)
}

// Postgres goes on calling such a slot "reserved", and keeps all later WAL for it.
func TestSlotWhoseWALWasRemovedHeals(t *testing.T) {
	w := harness.NewAlone(t, nil)
	sendAndStop(w, "before")
	w.Insert("k", "missed")
	w.Exec(`SELECT pg_switch_wal()`)
	w.Exec(`CHECKPOINT`)
	segment := harness.Value[string](w, `SELECT pg_walfile_name(restart_lsn)`+harness.Slot)
	require.NoError(t, os.Remove(filepath.Join(w.Server.Dir(), "pg_wal", segment)))
	require.Equal(t, "reserved", shownStatus(w).SlotState)

	w.Start()
	require.EqualValues(t, 1, *awaitHealed(w, "WAL was removed").Recovered)
	requireEachOnce(w, "before", "missed")
	awaitNoComplaint(w)
}

func TestSlotMovedWhileNoRelayRunsHeals(t *testing.T) {
	t.Parallel()
	for name, move := range map[string]string{
		"advanced": `SELECT pg_replication_slot_advance(slot_name, pg_current_wal_flush_lsn())` + harness.Slot,
		// The name is read first: creating a slot in the middle of a table scan can fail with
		// "buffer is not owned by resource owner" when it decodes another session's transaction.
		"made again": dropTheSlot + `; SELECT set_config('test.slot', slot, false) FROM outbox.checkpoint; COMMIT;
			SELECT pg_create_logical_replication_slot(current_setting('test.slot'), 'pgoutput')`,
		"read by another": `SELECT count(*) FROM outbox.checkpoint,
			pg_logical_slot_get_binary_changes(slot, NULL, NULL, 'proto_version', '1', 'publication_names', 'outbox_relay_outbox')`,
	} {
		t.Run(name, func(t *testing.T) {
			w := harness.New(t)
			sendAndStop(w, "before")
			w.Insert("k", "missed")
			w.Exec(move)
			w.Run()
			w.Quiesce()
			require.Equal(t, []string{"before", "missed"}, w.Receiver.Accepted())
			awaitHealed(w, "something else moved")
		})
	}
}

func TestKilledHealResumes(t *testing.T) {
	const events = 6000 // more than the relay holds in memory
	w := harness.New(t)
	sendAndStop(w, "before")
	w.InsertMany("e", events)
	w.Exec(dropTheSlot)
	resumed := make(chan struct{})
	w.Receiver.Answer(func(r *harness.Request, _ http.Header) int {
		var n int
		if _, err := fmt.Sscanf(r.ID, "e%d", &n); err == nil && n > 500 {
			select {
			case <-resumed:
			case <-r.Gone:
				return http.StatusServiceUnavailable
			}
		}
		return http.StatusOK
	})
	first := w.Start()
	w.Until(`SELECT count(*) > 1 FROM outbox.attempts`)
	unlock := lockLedger(w)
	first.Kill()
	recorded := harness.Values[string](w, `SELECT event_id FROM outbox.attempts WHERE status_code = 200`)
	require.True(t, shownStatus(w).Healing)
	require.Contains(t, w.Must("status"), "not healed yet")
	unlock()

	close(resumed)
	w.Run()
	w.Quiesce()
	require.Len(t, w.Receiver.Accepted(), 1+events)
	require.Len(t, w.Receiver.Requests(recorded...), len(recorded))
	awaitHealed(w, "slot was dropped")
	require.Len(t, shownStatus(w).PossibleGaps, 1)
}

func TestHealCommandScansFromTheHorizonAndWithAllFromTheStart(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	w.Insert("k", "forgotten", "recorded")
	// The first scan puts the horizon past both.
	w.Run()
	w.Quiesce()
	w.Exec(`DELETE FROM outbox.attempts WHERE event_id = 'forgotten'`)

	w.Must("heal")
	require.Zero(t, *awaitHealed(w, "an operator asked").Recovered)
	requireEachOnce(w, "forgotten", "recorded")

	w.Must("heal", "--all")
	require.EqualValues(t, 1, *awaitHealed(w, "an operator asked").Recovered)
	w.Quiesce()
	require.Len(t, w.Receiver.Requests("forgotten"), 2)
	require.Len(t, w.Receiver.Requests("recorded"), 1)
}

func TestFirstStartAndHealNameTheOpenTransactionTheyWaitFor(t *testing.T) {
	w := harness.NewAlone(t, nil)
	w.Migrate()
	leaveOpen := func(id string) (reason string, commit func()) {
		tx := w.Begin()
		var pid int
		require.NoError(t, tx.QueryRow(t.Context(),
			`INSERT INTO outbox.events (id, type, payload) VALUES ($1, 'test', '{}') RETURNING pg_backend_pid()`, id).Scan(&pid))
		return fmt.Sprintf("pid %d in database postgres", pid), func() { require.NoError(t, tx.Commit(t.Context())) }
	}
	w.Insert("", "existing")
	reason, commit := leaveOpen("slow")
	r := w.Start()
	awaitComplaint(w, r, reason)
	require.NotContains(t, r.Log(), `"streaming"`)
	commit()
	r.AwaitLog(`"streaming"`)
	requireEachOnce(w, "existing", "slow")
	r.Stop()

	// This row is in neither the stream nor, until it is committed, a scan.
	w.Exec(alterOurs + `DROP TABLE outbox.events`)
	reason, commit = leaveOpen("unpublished")
	awaitComplaint(w, w.Start(), reason)
	commit()
	awaitHealed(w, "the publication was altered")
	w.Insert("", "after")
	requireEachOnce(w, "existing", "slow", "unpublished", "after")
	awaitNoComplaint(w)
}

func TestStartNowLeavesOutTheAdoptedTablesRowsAloneEvenInAHeal(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	w.Exec(`CREATE TABLE legacy (id text, type text, payload json); INSERT INTO legacy VALUES ('old', 'test', '{}')`)
	w.Insert("", "own")
	w.Run("OUTBOX_TABLE=public.legacy", "OUTBOX_START=now")
	w.Exec(`INSERT INTO legacy VALUES ('new', 'test', '{}')`)
	requireEachOnce(w, "own", "new")
	w.Must("heal", "--all")
	awaitHealed(w, "an operator asked")
	requireEachOnce(w, "own", "new")
}
