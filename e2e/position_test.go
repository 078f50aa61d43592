package e2e

import (
	"net/http"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

// openInsert leaves a transaction open that has inserted one event.
func openInsert(w *harness.World, id string) pgx.Tx {
	tx := w.Begin()
	_, err := tx.Exec(w.T.Context(), `INSERT INTO outbox.events (id, type, key, payload) VALUES ($1, 'test', 'k', '{}')`, id)
	require.NoError(w.T, err)
	return tx
}

func TestIdleOutboxHoldsNoWALAndWritesNothing(t *testing.T) {
	w := harness.NewAlone(t, map[string]string{"autovacuum": "off"})
	w.Exec(`CREATE DATABASE other`)
	other := w.On(w.Server, "other")
	w.Run()
	w.Insert("", "e")
	w.Quiesce()

	const nextXID = `SELECT txid_snapshot_xmax(txid_current_snapshot())`
	before := harness.Value[int](w, nextXID)
	for _, busy := range []*harness.World{w, other} {
		busy.Exec(`CREATE TABLE noise AS SELECT generate_series(1, 10000)`)
		w.Settle()
	}
	// Long enough for each of the relay's timers to have fired.
	w.Until(`SELECT reply_time > $1::text::timestamptz + interval '3 seconds' FROM pg_stat_replication`, harness.Value[string](w, `SELECT now()::text`))
	require.Equal(t, before+2, harness.Value[int](w, nextXID), "only the test has written")
}

func TestRestartBetweenInterleavedCommitsRepeatsAndLosesNothing(t *testing.T) {
	w := harness.NewAlone(t, nil)
	relay := w.Run()
	// Their rows lie in the WAL in the opposite order to their commits, which are back to back.
	third, second, first := openInsert(w, "third"), openInsert(w, "second"), openInsert(w, "first")
	for _, tx := range []pgx.Tx{first, second} {
		require.NoError(t, tx.Commit(t.Context()))
		w.Quiesce()
		relay.Stop()
		relay = w.Run()
	}
	relay.Stop()
	require.NoError(t, third.Commit(t.Context()))
	w.Run()
	w.Quiesce()

	require.Equal(t, []string{"first", "second", "third"}, arrivals(w))
}

func TestSlotDoesNotPassWhatIsNotDurable(t *testing.T) {
	w := harness.NewAlone(t, nil)
	w.Exec(`CREATE TABLE noise (n int)`)
	w.Receiver.Hold("slow")
	relay := w.Run()
	w.Settle()
	lock := w.Begin()
	_, err := lock.Exec(t.Context(), `LOCK outbox.attempts, outbox.deliveries IN SHARE MODE`)
	require.NoError(t, err)

	w.Insert("", "slow")
	committed := w.WAL()
	w.Insert("", "quick")
	w.Exec(`INSERT INTO noise VALUES (1)`)
	w.Receiver.Await("quick")
	// The relay has read it all, and has reported its position since.
	w.Until(`SELECT sent_lsn >= $1::text::pg_lsn FROM pg_stat_replication`, w.WAL())
	w.Until(`SELECT reply_time > $1::text::timestamptz + interval '2 seconds' FROM pg_stat_replication`, harness.Value[string](w, `SELECT now()::text`))
	require.True(t, harness.Value[bool](w, `SELECT confirmed_flush_lsn < $1::text::pg_lsn`+harness.Slot, committed))

	relay.Kill()
	require.NoError(t, lock.Rollback(t.Context()))
	w.Exec(`DELETE FROM outbox.events`)
	w.Receiver.AnswerStatus(http.StatusOK)
	w.Run()
	w.Receiver.Await("slow")
}

func TestParkedDeliveryOutlivesACrashUnderAsynchronousCommit(t *testing.T) {
	// Left to itself, this server writes a commit to disk up to ten seconds late.
	w := harness.NewAlone(t, map[string]string{"synchronous_commit": "off", "wal_writer_delay": "10s", "wal_writer_flush_after": "1GB"})
	w.Receiver.AnswerStatus(http.StatusInternalServerError)
	relay := w.Run("OUTBOX_ENDPOINT_RETRY=1h")
	w.Exec(`BEGIN; SET LOCAL synchronous_commit = on;
		INSERT INTO outbox.events (id, type, payload) VALUES ('e', 'test', '{}'); DELETE FROM outbox.events; COMMIT`)
	w.Until(`SELECT attempts = 1 FROM outbox.deliveries`)
	relay.Kill()
	require.NoError(t, w.Server.Stop(harness.Context(t), pgtemp.Immediate))
	require.NoError(t, w.Server.Restart(harness.Context(t)))

	require.Equal(t, []string{"e"}, harness.Values[string](w, `SELECT event_id FROM outbox.deliveries`))
}

func TestSlotThatFallsBackAfterACrashRepeatsNothing(t *testing.T) {
	w := harness.NewAlone(t, nil)
	relay := w.Run()
	w.InsertMany("e", 50)
	w.Insert("", "last")
	w.Quiesce()
	w.Exec(`TRUNCATE outbox.attempts, outbox.events`) // history is no help
	relay.Kill()
	// Postgres saves a slot's position only now and then, so this takes it back to its creation.
	require.NoError(t, w.Server.Stop(harness.Context(t), pgtemp.Immediate))
	require.NoError(t, w.Server.Restart(harness.Context(t)))

	w.Run()
	w.Insert("", "after")
	w.Quiesce()
	require.Len(t, w.Receiver.Requests(), 52)
}

func TestPositionBeyondTheWALIsNotTrusted(t *testing.T) {
	w := harness.New(t)
	relay := w.Run()
	w.Insert("", "before")
	w.Quiesce()
	relay.Stop()
	w.Exec(`UPDATE outbox.checkpoint SET lsn = 'FF/0', written_by = DEFAULT`)
	w.Insert("", "meanwhile")
	relay = w.Run()
	w.Insert("", "after")
	w.Quiesce()

	require.ElementsMatch(t, []string{"before", "meanwhile", "after"}, arrivals(w))
	require.Contains(t, relay.Log(), "beyond the server's WAL")
}
