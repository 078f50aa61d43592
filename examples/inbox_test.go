//go:build examples

package examples

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// workers selects the sessions whose work waits for a lock.
const workers = ` FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE 'INSERT INTO handled_events%'`

// stallWork sends id, and holds its work up until release is called.
func (r *receiver) stallWork(id string) (release func()) {
	lock := r.Begin()
	_, err := lock.Exec(harness.Context(r.T), `LOCK handled_events IN SHARE MODE`)
	require.NoError(r.T, err)
	r.Insert("", id)
	r.Until(`EXISTS (SELECT` + workers + `)`)
	return func() { require.NoError(r.T, lock.Rollback(harness.Context(r.T))) }
}

func TestRepeatIsAcknowledgedAndHandledOnceAcrossARestart(t *testing.T) {
	eachReceiver(t, func(_ *testing.T, r *receiver) {
		r.Run()
		r.Insert("", "once")
		r.awaitAnswer("once", http.StatusNoContent)
		r.requireHandled("once")

		r.resend("once")
		r.requireHandled("once")
		r.crashAndRestart()
		r.resend("once")
		r.requireHandled("once")
	})
}

func TestAnswerComesBeforeTheWorkWhichSurvivesACrash(t *testing.T) {
	eachReceiver(t, func(_ *testing.T, r *receiver) {
		r.Run()
		release := r.stallWork("working")
		r.awaitAnswer("working", http.StatusNoContent)
		// Neither a repeat nor another webhook waits for the work.
		r.resend("working")
		r.Insert("", "waiting")
		r.awaitAnswer("waiting", http.StatusNoContent)

		r.crashAndRestart()
		release()
		r.requireHandled("working", "waiting")
	})
}

func TestWebhookIsNotAcknowledgedUntilItIsStored(t *testing.T) {
	eachReceiver(t, func(_ *testing.T, r *receiver) {
		r.Exec(`ALTER TABLE webhook_inbox ADD CONSTRAINT broken CHECK (false)`)
		r.Run()
		r.Insert("", "retried")
		r.awaitAnswer("retried", http.StatusInternalServerError)

		r.Exec(`ALTER TABLE webhook_inbox DROP CONSTRAINT broken`)
		r.awaitAnswer("retried", http.StatusNoContent)
		r.requireHandled("retried")
	})
}

func TestFailedWorkIsTriedAgainAndHoldsUpNoOther(t *testing.T) {
	eachReceiver(t, func(_ *testing.T, r *receiver) {
		r.Exec(`ALTER TABLE handled_events ADD CONSTRAINT broken CHECK (id <> 'failing')`)
		r.Run()
		r.Insert("in order", "failing", "next")
		r.awaitAnswer("next", http.StatusNoContent)
		r.requireHandled("next")

		r.Exec(`ALTER TABLE handled_events DROP CONSTRAINT broken`)
		r.Exec(`UPDATE webhook_inbox SET run_at = run_at - interval '1 minute'`)
		r.requireHandled("next", "failing")
	})
}

func TestWorkSurvivesALostConnection(t *testing.T) {
	eachReceiver(t, func(_ *testing.T, r *receiver) {
		r.Run()
		release := r.stallWork("cut")
		r.Exec(`SELECT pg_terminate_backend(pid, $1)`+workers, harness.Patience.Milliseconds())
		release()

		harness.Eventually(r.T, "the work to be done", func() bool {
			// Skips the minute that a failure may have to wait.
			r.Exec(`UPDATE webhook_inbox SET run_at = now() WHERE run_at > now()`)
			return harness.Value[bool](r.World, `SELECT done_at IS NOT NULL FROM webhook_inbox`)
		})
		r.requireHandled("cut")
	})
}
