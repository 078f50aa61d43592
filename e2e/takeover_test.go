//go:build slow

package e2e

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestLeaderThatFreezesAfterItsStreamFailedIsEvicted(t *testing.T) {
	w := harness.NewAlone(t, nil)
	leader := w.Run()
	w.Start().AwaitLog("standing by")
	// What a stream's error leaves behind: the lock's holder is idle, and no timer of the server's runs.
	key := harness.Value[int64](w, `SELECT classid::bigint << 32 | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'`)
	holder, err := w.DB.Acquire(t.Context())
	require.NoError(t, err)
	defer holder.Release()
	locked := make(chan error, 1)
	go func() {
		_, err := holder.Exec(t.Context(), `SELECT pg_advisory_lock($1)`, key)
		locked <- err
	}()
	w.Until(`SELECT count(*) > 0 FROM pg_locks WHERE NOT granted`)
	leader.Signal(syscall.SIGSTOP)
	w.Exec(`SELECT pg_terminate_backend(active_pid)` + harness.Slot)
	require.NoError(t, <-locked)

	w.Insert("", "e")
	w.Receiver.Await("e")
}

func TestSuccessorGivesALeaderThatLostItsLockTimeToNotice(t *testing.T) {
	w := harness.New(t)
	leader := w.Run()
	standby := w.Start()
	standby.AwaitLog("standing by")
	leader.Kill()
	w.Insert("", "e")
	w.Quiesce()

	require.True(t, harness.Value[bool](w, `SELECT started_at > leader_since + interval '1 second' FROM outbox.attempts, outbox.leadership`))
}

func TestFrozenLeaderIsReplacedAndCommitsNothingWhenThawed(t *testing.T) {
	w := harness.NewAlone(t, nil)
	leader := w.Run()
	standby := standingBy(w)
	// It freezes at the worst moment: inside a commit, with a request in flight and one behind that.
	release := w.Receiver.Hold("in-flight")
	unlock := lockLedger(w)
	w.Insert("k", "answered", "in-flight", "queued")
	w.Receiver.AwaitArrival("in-flight", 1)
	w.Until(ledgerIsAwaited)
	leader.Signal(syscall.SIGSTOP)
	unlock()
	release()

	w.Insert("k", "later")
	w.Receiver.Await("later")
	w.Quiesce()
	requests := len(w.Receiver.Requests())
	leader.Signal(syscall.SIGCONT)
	leader.AwaitLog("standing by")

	require.Len(t, w.Receiver.Requests(), requests)
	require.Equal(t, []string{"answered", "in-flight", "queued", "later"}, w.Receiver.Accepted())
	require.ElementsMatch(t, w.Receiver.Accepted(), harness.Values[string](w, `SELECT event_id FROM outbox.attempts`))
	requireLeader(w, standby)
	awaitNoComplaint(w)
}
