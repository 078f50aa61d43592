package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

const (
	dropTheSlot     = `SELECT pg_drop_replication_slot(slot_name)` + harness.Slot
	alterOurs       = `ALTER PUBLICATION outbox_relay_outbox `
	dropPublication = `DROP PUBLICATION outbox_relay_outbox;`
	createOurs      = `CREATE PUBLICATION outbox_relay_outbox FOR TABLE outbox.events WITH (publish = 'insert', publish_via_partition_root = true)`
)

// A breakage keeps rows out of the stream. undo, if any, then hides that it happened.
type breakage struct{ do, undo, reason string }

func publicationBreakages(major int) map[string]breakage {
	const altered, dropped = "the publication was altered", "the publication was dropped"
	// Row filters and column lists came with 15. On 14 the nearest thing is to publish no inserts.
	filter, columns := `SET (publish = 'update')`, `SET (publish = 'truncate')`
	if major >= 15 {
		filter, columns = `SET TABLE outbox.events WHERE (key = 'other')`, `SET TABLE outbox.events (id, type)`
	}
	return map[string]breakage{
		"dropped":                {do: dropPublication, reason: dropped},
		"dropped and made again": {do: dropPublication, undo: createOurs, reason: dropped},
		"made for all tables":    {do: dropPublication + `CREATE PUBLICATION outbox_relay_outbox FOR ALL TABLES`, reason: dropped},
		"renamed and back":       {do: alterOurs + `RENAME TO other`, undo: `ALTER PUBLICATION other RENAME TO outbox_relay_outbox`, reason: "publication"},
		"table left":             {do: alterOurs + `DROP TABLE outbox.events`, reason: altered},
		"table left and back":    {do: alterOurs + `DROP TABLE outbox.events`, undo: alterOurs + `ADD TABLE outbox.events`, reason: altered},
		"inserts off and on":     {do: alterOurs + `SET (publish = '')`, undo: alterOurs + `SET (publish = 'insert')`, reason: altered},
		"row filter":             {do: alterOurs + filter, reason: altered},
		"column list":            {do: alterOurs + columns, reason: altered},
		"table recreated": {reason: altered, do: `CREATE TABLE outbox.next (LIKE outbox.events INCLUDING ALL);
			DROP TABLE outbox.events; ALTER TABLE outbox.next RENAME TO events`},
	}
}

func TestPublicationBrokenWhileNoRelayRunsHeals(t *testing.T) {
	t.Parallel()
	for name := range publicationBreakages(0) {
		t.Run(name, func(t *testing.T) {
			w := harness.New(t)
			b := publicationBreakages(w.Server.Major())[name]
			sendAndStop(w, "before")
			w.Exec(b.do)
			w.Insert("k", "missed-1", "missed-2")
			w.Exec(b.undo)
			w.Start()
			w.Insert("k", "after")

			requireEachOnce(w, "before", "missed-1", "missed-2", "after")
			require.Equal(t, []string{"before", "missed-1", "missed-2", "after"}, w.Receiver.Accepted())
			awaitHealed(w, b.reason)
			w.Insert("k", "streamed")
			w.Receiver.Await("streamed")
			awaitNoComplaint(w)
			require.Equal(t, []string{"events true"}, harness.Values[string](w, `SELECT tablename || ' ' || (NOT pubupdate AND NOT pubdelete)
				FROM pg_publication_tables JOIN pg_publication USING (pubname)`))
		})
	}
}

func TestPublicationBrokenUnderARunningRelayHeals(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"dropped", "table left and back", "row filter", "column list", "table recreated"} {
		t.Run(name, func(t *testing.T) {
			w := harness.New(t)
			b := publicationBreakages(w.Server.Major())[name]
			w.Run()
			w.Insert("k", "before")
			w.Quiesce()
			w.Exec(b.do + `; INSERT INTO outbox.events (id, type, key, payload) VALUES ('missed', 'test', 'k', '{"whole": true}');` + b.undo)

			awaitHealed(w, b.reason)
			w.Insert("k", "after")
			requireEachOnce(w, "before", "missed", "after")
			require.Contains(t, string(w.Receiver.Requests("missed")[0].Body), `{"whole": true}`)
		})
	}
}

func TestOtherTablesInThePublicationAreIgnored(t *testing.T) {
	w := harness.New(t)
	w.Run()
	w.Exec(`CREATE TABLE lookalike (id text, type text, payload json);` + alterOurs + `ADD TABLE lookalike, outbox.attempts`)
	w.Exec(`INSERT INTO lookalike VALUES ('stranger', 'test', '{}'); UPDATE lookalike SET type = 'x'; DELETE FROM lookalike`)
	w.Insert("k", "ours")
	requireEachOnce(w, "ours")
}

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

func TestSlotMovedWhileNoRelayRunsHeals(t *testing.T) {
	t.Parallel()
	for name, move := range map[string]string{
		"advanced":   `SELECT pg_replication_slot_advance(slot_name, pg_current_wal_flush_lsn())` + harness.Slot,
		"made again": dropTheSlot + `; COMMIT; SELECT pg_create_logical_replication_slot(slot, 'pgoutput') FROM outbox.checkpoint`,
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
