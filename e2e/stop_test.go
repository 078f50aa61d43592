package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

func TestStopWaitsForARequestAndRecordsIt(t *testing.T) {
	w := harness.New(t)
	release := w.Receiver.Hold("e")
	relay := w.Run("OUTBOX_ENDPOINT_TIMEOUT=1h", "OUTBOX_SHUTDOWN_TIMEOUT=1h")
	w.Insert("", "e")
	w.Receiver.AwaitArrival("e", 1)
	relay.Signal(syscall.SIGTERM)
	relay.AwaitLog("stopping")
	release()
	require.NoError(t, relay.Wait(harness.Context(t)))

	require.Equal(t, []int{200}, harness.Values[int](w, `SELECT status_code FROM outbox.attempts`))
	require.Zero(t, harness.Value[int](w, `SELECT pending FROM outbox.status`))
	w.Until(`SELECT confirmed_flush_lsn >= (SELECT lsn FROM outbox.checkpoint)` + harness.Slot)
}

func TestRequestAbandonedByAStopCostsNoAttempt(t *testing.T) {
	w := harness.New(t)
	w.Set("OUTBOX_ENDPOINT_RETRY=none", "OUTBOX_ENDPOINT_TIMEOUT=1h", "OUTBOX_SHUTDOWN_TIMEOUT=100ms")
	w.Receiver.Hold("e")
	relay := w.Run()
	w.Insert("", "e")
	w.Receiver.AwaitArrival("e", 1)
	relay.Stop()

	w.Receiver.AnswerStatus(http.StatusOK)
	w.Run()
	w.Quiesce()
	require.Equal(t, []string{"1 200"}, harness.Values[string](w, `SELECT concat_ws(' ', attempt, status_code) FROM outbox.attempts`))
}

func TestStopAfterTheDatabaseHasGoneLosesNothing(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"closed", "silent"} {
		t.Run(how, func(t *testing.T) {
			w := harness.New(t)
			p := w.Proxy()
			release := w.Receiver.Hold("e")
			relay := w.Run("OUTBOX_ENDPOINT_RETRY=none")
			w.Insert("", "e")
			w.Receiver.AwaitArrival("e", 1)
			if p.Point(""); how == "closed" {
				p.Cut()
			} else {
				p.Silence()
			}
			relay.Signal(syscall.SIGTERM)
			release()
			require.NoError(t, relay.Wait(harness.Context(t)))

			p.Cut()
			p.Point(w.Server.Addr())
			w.Run()
			w.Quiesce()
			require.Len(t, w.Receiver.Requests(), 2)
			require.Equal(t, []int{200}, harness.Values[int](w, `SELECT status_code FROM outbox.attempts`))
		})
	}
}

func TestRelayWaitsForTheDatabaseAndReconnects(t *testing.T) {
	w := harness.NewAlone(t, nil)
	w.Migrate()
	w.Insert("k", "first")
	require.NoError(t, w.Server.Stop(harness.Context(t), pgtemp.Fast))
	relay := w.Start()
	relay.AwaitLog("check that Postgres is up")
	require.NoError(t, w.Server.Restart(harness.Context(t)))
	relay.AwaitLog("streaming")
	w.Quiesce()

	for id, mode := range map[string]pgtemp.Mode{"after-shutdown": pgtemp.Fast, "after-crash": pgtemp.Immediate} {
		require.NoError(t, w.Server.Stop(harness.Context(t), mode))
		require.NoError(t, w.Server.Restart(harness.Context(t)))
		w.Insert("k", id)
		w.Quiesce()
	}
	require.ElementsMatch(t, []string{"first", "after-shutdown", "after-crash"}, arrivals(w))
}

func TestDrainSendsWhatIsDueAndExits(t *testing.T) {
	w := harness.New(t)
	w.Set("OUTBOX_ENDPOINT_RETRY=1h")
	w.Receiver.Answer(refuse("refused"))
	w.Migrate()
	w.Insert("", "scanned")
	w.Must("run", "--drain")
	require.Equal(t, []string{"scanned"}, w.Receiver.Accepted())

	w.InsertMany("streamed", 500)
	w.Insert("", "refused")
	w.Exec(`INSERT INTO outbox.events (type, payload, deliver_at) VALUES ('test', '{}', now() + interval '1 day')`)
	w.Must("run", "--drain")
	require.Equal(t, 502, harness.Value[int](w, `SELECT count(*) FROM outbox.attempts`))
	require.Equal(t, 2, harness.Value[int](w, `SELECT pending FROM outbox.status`))

	w.Must("run", "--drain")
	require.Equal(t, 502, len(w.Receiver.Requests()))
}
