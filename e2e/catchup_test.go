package e2e

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// shop is a stored endpoint, with a relay running.
func shop(w *harness.World, flags ...string) (*harness.Receiver, *harness.Relay) {
	w.T.Helper()
	w.OnlyStored()
	w.Migrate()
	return w.AddEndpoint("shop", flags...), w.Run()
}

// goAway has the shop answer 410 to what provoke makes it get, and accept again once it is disabled.
func goAway(w *harness.World, r *harness.Receiver, provoke func()) {
	w.T.Helper()
	r.AnswerStatus(http.StatusGone)
	provoke()
	awaitDisabled(w, "shop")
	w.Quiesce()
	r.AnswerStatus(http.StatusOK)
}

func resumeShop(w *harness.World) func() { return func() { w.Must("endpoints", "resume", "shop") } }

func TestCatchUpSendsWhatWasMissedOnceAndInKeyOrderUnderLoad(t *testing.T) {
	w := harness.New(t)
	r, _ := shop(w)
	insertKeyed(w, "sent", 10, 5)
	w.Quiesce()
	w.Must("endpoints", "pause", "shop")
	insertKeyed(w, "killed", 1200, 40)
	w.Settle()
	goAway(w, r, resumeShop(w))
	insertKeyed(w, "missed", 1200, 41)
	w.Insert("k", "missed-of-the-writers-key")
	require.Contains(t, w.Command(nil, "replay", "--endpoint=shop", "--dead").Stderr, "endpoints resume shop")

	writer := startWriting(w, "acme")
	resumeShop(w)()
	writer.stop()
	requireSoundLedger(w)
	w.Quiesce()
	requireKeyOrder(w, r.Accepted())
	require.Len(t, r.Requests("sent1", "sent10", "missed1", "missed1200"), 4)
	require.True(t, harness.Value[bool](w, `SELECT (state, reason) = ('active', '') AND disabled_at IS NULL AND missed_xid IS NULL FROM outbox.endpoints`))
}

// interruptedResume kills a resume that has begun to collect, and waits for an open transaction. That inserted the event "open".
func interruptedResume(w *harness.World) {
	w.T.Helper()
	tx := w.Begin()
	_, err := tx.Exec(w.T.Context(), `INSERT INTO outbox.events (id, type, key, payload) VALUES ('open', 'test', 'other', '{}')`)
	require.NoError(w.T, err)
	command := w.Spawn(nil, "endpoints", "resume", "shop")
	w.Until(`SELECT dead = 0 FROM outbox.status`)
	command.Kill()
	require.NoError(w.T, tx.Commit(w.T.Context()))
	require.Equal(w.T, "paused", harness.Value[string](w, `SELECT state FROM outbox.endpoints`))
}

func TestInterruptedCatchUpKeepsOrderThroughAStoppedRelayAndASecondDisabling(t *testing.T) {
	w := harness.NewAlone(t, nil)
	r, relay := shop(w)
	goAway(w, r, func() { w.Insert("k", "killed-1", "killed-2") })
	w.Insert("k", "missed")
	interruptedResume(w)
	w.Insert("k", "collected", "deleted")
	w.Settle()
	w.Exec(`DELETE FROM outbox.events WHERE id = 'deleted'`)
	relay.Stop()
	w.Insert("other", "unread")

	resumeShop(w)()
	requireSoundLedger(w)
	goAway(w, r, func() { w.Run() })
	w.Insert("k", "missed-again")
	resumeShop(w)()
	w.Quiesce()
	require.Equal(t, []string{"killed-1", "killed-2", "missed", "collected", "deleted", "missed-again"}, without(r.Accepted(), "open", "unread"))
	require.Subset(t, r.Accepted(), []string{"open", "unread"})
}

func without(ids []string, unwanted ...string) []string {
	return slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(unwanted, id) })
}

func TestCatchUpLeavesOutWhatIsNotTheEndpointsToGet(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	w.InsertFor("acme", "order.paid", "before-it-existed")
	r, _ := shop(w, "--tenant", "acme", "--types", "order.*")
	w.Exec(`INSERT INTO outbox.events (id, type, tenant, payload, deliver_at) VALUES ('scheduled', 'order.paid', 'acme', '{}', now() + '1h')`)
	goAway(w, r, func() { w.InsertFor("acme", "order.paid", "killed", "discarded") })
	discard(w, "shop", "--event", "discarded")
	w.InsertFor("acme", "order.paid", "missed", "erased")
	w.InsertFor("acme", "user.created", "other-type")
	w.InsertFor("rival", "order.paid", "other-tenant")
	erase(w, "--event", "erased")

	resumeShop(w)()
	w.Until(`SELECT array_agg(event_id) = '{scheduled}' FROM outbox.deliveries`)
	require.ElementsMatch(t, []string{"killed", "missed"}, r.Accepted())
}

func TestSkippedEventsComeBackWithNeitherAHealNorALaterCatchUp(t *testing.T) {
	w := harness.New(t)
	r, _ := shop(w)
	goAway(w, r, func() { w.Insert("k", "killed") })
	w.Insert("k", "skipped")
	w.Must("endpoints", "resume", "shop", "--skip-missed")
	rescan(w)
	goAway(w, r, func() { w.Insert("k", "later") })
	resumeShop(w)()
	w.Quiesce()
	require.Equal(t, []string{"later"}, r.Accepted())

	require.EqualValues(t, 1, replay(w, "shop", "--dead").Revived)
	r.Await("killed")
	requireSoundLedger(w)
}
