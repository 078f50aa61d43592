package e2e

import (
	"encoding/json"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// What an operator sees and does, for the tests of replicas, heals, copies and connections.

func shownStatus(w *harness.World) (s store.Status) {
	w.T.Helper()
	require.NoError(w.T, json.Unmarshal([]byte(w.Must("status", "--json")), &s))
	return s
}

// awaitComplaint waits until both the log and the status command give a reason to wait.
func awaitComplaint(w *harness.World, r *harness.Relay, reason string) {
	w.T.Helper()
	r.AwaitLog(reason)
	harness.Eventually(w.T, "status to say "+reason, func() bool {
		s := shownStatus(w)
		return s.Waiting != nil && strings.Contains(s.Waiting.Reason, reason)
	})
}

func awaitNoComplaint(w *harness.World) {
	w.T.Helper()
	w.Until(`SELECT waiting = '' FROM outbox.leadership`)
	harness.Eventually(w.T, "status to give no reason to wait", func() bool { return shownStatus(w).Waiting == nil })
}

// awaitHealed waits until status shows a finished heal for this reason, and returns it.
func awaitHealed(w *harness.World, reason string) store.Heal {
	w.T.Helper()
	w.Until(`SELECT bool_and(finished_at IS NOT NULL) FROM outbox.heals`)
	gaps := shownStatus(w).PossibleGaps
	require.Contains(w.T, gaps[0].Reason, reason)
	return gaps[0]
}

// requireEachOnce checks that these events, and no others, have arrived once each.
func requireEachOnce(w *harness.World, ids ...string) {
	w.T.Helper()
	w.Receiver.Await(ids...)
	w.Quiesce()
	var arrived []string
	for _, r := range w.Receiver.Requests() {
		arrived = append(arrived, r.ID)
	}
	require.ElementsMatch(w.T, ids, arrived)
}

// sendAndStop leaves a relay's past behind: an event that was sent, and a slot that nothing reads.
func sendAndStop(w *harness.World, id string) {
	w.T.Helper()
	r := w.Run()
	w.Insert("k", id)
	w.Quiesce()
	r.Stop()
	w.Until(`SELECT NOT active` + harness.Slot)
}

func standingBy(w *harness.World) *harness.Relay {
	w.T.Helper()
	r := w.Start()
	r.AwaitLog("standing by")
	return r
}

// lockLedger blocks the relay's commits until unlock is called. A blocked
// commit is an open write transaction, so a long lock needs a server of its own.
func lockLedger(w *harness.World) (unlock func()) {
	w.T.Helper()
	tx := w.Begin()
	_, err := tx.Exec(w.T.Context(), `LOCK outbox.attempts IN SHARE MODE`)
	require.NoError(w.T, err)
	return func() { require.NoError(w.T, tx.Rollback(w.T.Context())) }
}
