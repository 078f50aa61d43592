//go:build slow

package e2e

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

func TestFastShutdownIsNotHeldUpByPendingWork(t *testing.T) {
	shutDownWithWorkPending(harness.NewAlone(t, nil))
}

func shutDownWithWorkPending(w *harness.World) {
	r := w.Run()
	w.Insert("k", "before")
	w.Quiesce()
	release := w.Receiver.Hold("pending")
	// With its commits blocked the relay can't confirm the event, and the WAL sender would wait for that.
	lockLedger(w)
	w.Insert("k", "answered", "pending")
	w.Receiver.AwaitArrival("pending", 1)
	w.Until(ledgerIsAwaited)

	require.NoError(w.T, w.Server.Stop(harness.Context(w.T), pgtemp.Fast))
	require.NotContains(w.T, w.Server.Log(), "replication timeout")
	r.AwaitLog(`"waiting"`)
	release()
	require.NoError(w.T, w.Server.Restart(harness.Context(w.T)))
	w.Insert("k", "after")
	w.Quiesce()
	require.Equal(w.T, []string{"before", "answered", "pending", "after"}, w.Receiver.Accepted())
	require.Len(w.T, w.Receiver.Requests("before"), 1)
	require.Empty(w.T, shownStatus(w).PossibleGaps)
	awaitNoComplaint(w)
}

func TestLockedLedgerIsReportedUntilItIsFreeAndTheServerKeepsHearingFromTheRelay(t *testing.T) {
	const events = 5000 // more than the relay holds in memory, so it stops reading
	w := harness.NewAlone(t, map[string]string{"wal_sender_timeout": "2s"})
	r := w.Run()
	sender := harness.Value[int](w, `SELECT active_pid`+harness.Slot)
	unlock := lockLedger(w)
	w.InsertMany("e", events)
	w.Until(`SELECT reply_time > $2::timestamptz + interval '5 seconds' FROM pg_stat_replication WHERE pid = $1`,
		sender, harness.Value[time.Time](w, `SELECT now()`))
	awaitComplaint(w, r, "look for a lock")

	// The next term has opened its stream and is as stuck as the first.
	w.Until(`SELECT active_pid <> $1 AND `+ledgerIsAwaited+harness.Slot, sender)
	require.NotNil(t, shownStatus(w).Waiting)
	require.Equal(t, 1, strings.Count(r.Log(), `"streaming"`))

	unlock()
	w.Receiver.AwaitCount(events)
	awaitNoComplaint(w)
}

func TestEndedConnectionsAreMadeAgain(t *testing.T) {
	w := harness.New(t)
	w.Set("OUTBOX_DATABASE_URL=" + w.Server.URL(w.Database) + "&pool_max_conns=1")
	r := w.Run()
	w.Exec(endWALSender)
	r.AwaitLog(`"waiting"`)
	w.Insert("k", "a")
	requireEachOnce(w, "a")

	w.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'outbox-relay%'`)
	w.Insert("k", "b")
	w.Receiver.Await("b")
	awaitNoComplaint(w)
	require.Empty(t, shownStatus(w).PossibleGaps)
}

func TestRelayWaitsForAnotherReaderOfItsSlot(t *testing.T) {
	w := harness.New(t)
	sendAndStop(w, "before")
	ctx := harness.Context(t)
	other, err := pgconn.Connect(ctx, w.Server.URL(w.Database)+"&replication=database")
	require.NoError(t, err)
	defer other.Close(context.Background())
	require.NoError(t, pglogrepl.StartReplication(ctx, other, shownStatus(w).Slot, 0, pglogrepl.StartReplicationOptions{
		PluginArgs: []string{"proto_version '1'", "publication_names 'outbox_relay_outbox'"},
	}))
	w.Insert("k", "after")

	awaitComplaint(w, w.Start(), "stop whatever else reads this slot")
	require.NoError(t, other.Close(ctx))
	requireEachOnce(w, "before", "after")
	awaitNoComplaint(w)
}

func TestScanThatIsLockedOutSaysSo(t *testing.T) {
	w := harness.NewAlone(t, nil)
	r := w.Run()
	older, locker := w.Begin(), w.Begin()
	_, err := older.Exec(t.Context(), `SELECT txid_current()`)
	require.NoError(t, err)
	w.Must("heal")
	r.AwaitLog("need the open write transactions to end")
	// The heal has no reason to wait for a transaction as young as this one.
	_, err = locker.Exec(t.Context(), `LOCK outbox.events; INSERT INTO outbox.events (id, type, payload) VALUES ('a', 'test', '{}')`)
	require.NoError(t, err)
	w.Exec(`ALTER DATABASE ` + w.Database + ` SET statement_timeout = '4s'`) // less than the scan waits for a lock
	require.NoError(t, older.Rollback(t.Context()))

	r.AwaitLog("end the transaction that has locked the table")
	require.NoError(t, locker.Commit(t.Context()))
	requireEachOnce(w, "a")
}

func TestDrainFailsWithoutADatabase(t *testing.T) {
	w := harness.New(t)
	w.Proxy().Point("")
	out := w.Command(nil, "run", "--drain")
	require.Equal(t, 1, out.Status)
	require.Contains(t, out.Stderr, "check that Postgres is up")
}

const endWALSender = `SELECT pg_terminate_backend(active_pid, 60000)` + harness.Slot

const ledgerIsAwaited = `EXISTS (SELECT FROM pg_locks WHERE relation = 'outbox.attempts'::regclass AND NOT granted
	AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`

func TestMigrationGivesUpOnALockAndChangesNothing(t *testing.T) {
	w := harness.NewAlone(t, nil)
	// Its name stays locked until this ends, and the migration comes to it late.
	w.Exec(`CREATE SCHEMA outbox`)
	holder := w.Begin()
	_, err := holder.Exec(t.Context(), `CREATE TABLE outbox.heals ()`)
	require.NoError(t, err)

	relay := w.Start()
	require.NotContains(t, waitsBecause(t, relay, "another transaction holds a lock"), "administrator")
	require.Zero(t, harness.Value[int](w, `SELECT count(*) FROM pg_tables WHERE schemaname = 'outbox'`))
	require.NoError(t, holder.Rollback(t.Context()))
	relay.AwaitLog(`"streaming"`)
}
