//go:build slow

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
	"github.com/outbox-relay/outbox-relay/relay/source"
)

// addStandby starts a physical standby named "replica", on a slot of that name, that copies failover slots where it can.
func addStandby(w *harness.World) *harness.World {
	w.Exec(`SELECT pg_create_physical_replication_slot('replica', true)`)
	settings := map[string]string{"cluster_name": "replica", "primary_slot_name": "replica", "hot_standby_feedback": "on"}
	server, err := w.Server.Standby(harness.Context(w.T), pgtemp.Options{Settings: settings})
	require.NoError(w.T, err)
	w.T.Cleanup(func() { require.NoError(w.T, server.Close()) })
	w.Until(`SELECT state = 'streaming' FROM pg_stat_replication WHERE application_name = 'replica'`)
	standby := w.On(server, w.Database)
	if server.Major() >= 17 {
		// Copying slots needs a database in the connection string.
		alterSystem(standby, "primary_conninfo", w.Server.URL(w.Database)+"&application_name=replica")
	}
	return standby
}

func awaitReplay(primary, standby *harness.World) {
	standby.Until(`pg_last_wal_replay_lsn() >= $1::text::pg_lsn`, primary.WAL())
}

func TestPromotedStandbyHeals(t *testing.T) {
	w := harness.NewAlone(t, nil)
	standby := addStandby(w)
	sendAndStop(w, "sent")
	w.Insert("k", "unread")
	awaitReplay(w, standby)
	misdirected := standby.Start()
	misdirected.AwaitLog("the server is a standby")
	misdirected.Stop()
	// As where the scan's own connection falls back to the second host of a URL.
	_, err := source.Scan(t.Context(), standby.DB, source.Outbox{}, nil, nil)
	require.ErrorContains(t, err, "the server is a standby")

	// The old primary runs on alone, so the relay's position ends up beyond all that the standby has.
	require.NoError(t, standby.Server.Promote(harness.Context(t)))
	w.Exec(`SELECT pg_switch_wal()`)
	w.Run("OUTBOX_DATABASE_URL=" + w.URLAt(w.Server.Addr()+","+standby.Server.Addr()) + "&target_session_attrs=primary")
	w.Insert("k", "erased")
	w.Quiesce()
	standby.Insert("k", "promoted")
	require.NoError(t, w.Server.Stop(harness.Context(t), pgtemp.Immediate))

	require.EqualValues(t, 2, *awaitHealed(standby, "a standby was promoted").Recovered)
	standby.Insert("k", "streamed")
	standby.Quiesce()
	require.Equal(t, []string{"sent", "unread", "erased", "promoted", "streamed"}, w.Receiver.Accepted())
	require.Len(t, w.Receiver.Requests("sent"), 1)
	awaitNoComplaint(standby)
}

func TestFailoverSlotKeepsEvenDeletedRowsFrom17On(t *testing.T) {
	w := harness.NewAlone(t, nil)
	standby := addStandby(w)
	r := w.Run()
	want := []string{"sent", "kept", "promoted"}
	w.Insert("k", "sent")
	w.Quiesce()
	if w.Server.Major() >= 17 {
		want = append(want, "deleted")
		harness.Eventually(t, "the slot to be copied", func() bool {
			// The copy is kept only once the slot has passed what the standby has already let go.
			w.Exec(`SELECT pg_log_standby_snapshot()`)
			awaitReplay(w, standby)
			_, err := standby.DB.Exec(t.Context(), `SELECT pg_sync_replication_slots()`)
			standby.DB.Reset() // a copy that was not kept ends with its session
			return err == nil && harness.Value[bool](standby, `SELECT count(*) FILTER (WHERE synced AND NOT temporary) = 1`+harness.Slot)
		})
	}
	r.Stop()
	w.Insert("k", "kept", "deleted")
	w.Exec(`DELETE FROM outbox.events WHERE id = 'deleted'`)
	awaitReplay(w, standby)
	require.NoError(t, w.Server.Stop(harness.Context(t), pgtemp.Immediate))
	require.NoError(t, standby.Server.Promote(harness.Context(t)))

	standby.Run()
	standby.Insert("k", "promoted")
	requireEachOnce(standby, want...)
	gap := awaitHealed(standby, "a standby was promoted")
	require.Equal(t, w.Server.Major() < 17, strings.Contains(gap.Reason, "no replication slot"))
}

func TestEventWaitsUntilTheSynchronousStandbyHasIt(t *testing.T) {
	w := harness.NewAlone(t, nil)
	standby := addStandby(w)
	alterSystem(w, "synchronous_standby_names", "replica")
	r := w.Run()
	w.Insert("k", "before")
	w.Quiesce()
	require.NoError(t, standby.Server.Stop(harness.Context(t), pgtemp.Fast))

	committed := make(chan error, 1)
	go func() {
		_, err := w.DB.Exec(t.Context(), `INSERT INTO outbox.events (id, type, payload) VALUES ('unseen', 'test', '{}')`)
		committed <- err
	}()
	awaitComplaint(w, r, "waits for a synchronous standby")
	require.Empty(t, w.Receiver.Requests("unseen"))

	require.NoError(t, standby.Server.Restart(harness.Context(t)))
	require.NoError(t, <-committed)
	requireEachOnce(w, "before", "unseen")
	awaitNoComplaint(w)

	if w.Server.Major() >= 17 {
		// With this setting it is Postgres that holds the stream, and it tells its client nothing.
		alterSystem(w, "synchronous_standby_names", "")
		alterSystem(w, "synchronized_standby_slots", "replica")
		require.NoError(t, standby.Server.Stop(harness.Context(t), pgtemp.Fast))
		w.Insert("k", "held")
		awaitComplaint(w, r, "synchronized_standby_slots")
		require.NoError(t, standby.Server.Restart(harness.Context(t)))
		requireEachOnce(w, "before", "unseen", "held")
		awaitNoComplaint(w)
	}
}

func TestRelayRefusesToBeASynchronousStandby(t *testing.T) {
	// Local commits let the test write while no standby answers.
	w := harness.NewAlone(t, map[string]string{"synchronous_commit": "local"})
	r := w.Run()
	for _, names := range []string{`*`, `ANY 1 (replica, "Outbox-Relay")`} {
		alterSystem(w, "synchronous_standby_names", names)
		awaitComplaint(w, r, "would make the relay a synchronous standby")
		w.Until(`NOT EXISTS (SELECT FROM pg_stat_replication)`)
		alterSystem(w, "synchronous_standby_names", "replica")
		awaitNoComplaint(w)
	}
	w.Insert("k", "a")
	requireEachOnce(w, "a")
}

func alterSystem(w *harness.World, name, value string) {
	w.T.Helper()
	w.Exec(`ALTER SYSTEM SET ` + name + ` = '` + value + `'`)
	w.Exec(`SELECT pg_reload_conf()`)
	w.Until(`current_setting($1) = $2`, name, value)
}
