package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func awaitDisabled(w *harness.World, name string) {
	w.T.Helper()
	w.Until(`SELECT state = 'disabled' AND NOT EXISTS (SELECT FROM outbox.deliveries WHERE endpoint = name AND state = 'pending')
		FROM outbox.endpoints WHERE name = $1`, name)
}

func TestPauseLetsARequestInFlightFinishAndStartsNoOther(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	r := w.AddEndpoint("shop")
	w.Run()
	release := r.Hold("first")
	w.Insert("k", "first", "second", "third")
	r.AwaitArrival("first", 1)
	w.Must("endpoints", "pause", "shop")
	w.Insert("k", "fourth")
	w.Settle()
	release()
	w.Until(`SELECT pending = 3 FROM outbox.status`)
	require.EqualValues(t, 3, shownEndpoint(w, "shop").Pending)
	require.Len(t, r.Requests(), 1)

	w.Must("endpoints", "resume", "shop")
	requireGot(w, r, "first", "second", "third", "fourth")
	require.Equal(t, []string{"first", "second", "third", "fourth"}, r.Accepted())
}

func TestChangingTheOrderingStrandsNothing(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	r := w.AddEndpoint("shop", "--paused")
	w.Run()
	var all []string
	for i, ordering := range []string{"none", "key", "none"} {
		ids := []string{fmt.Sprint("a", i), fmt.Sprint("b", i)}
		w.Insert("k", ids...)
		w.Settle()
		w.Must("endpoints", "update", "shop", "--ordering", ordering)
		all = append(all, ids...)
	}
	w.Must("endpoints", "resume", "shop")
	w.Insert("k", "last")
	requireGot(w, r, append(all, "last")...)
}

// disable has an endpoint answer 410 with one delivery behind that one, and miss a third.
func disable(w *harness.World) *harness.Receiver {
	w.OnlyStored()
	r := w.AddEndpoint("shop", "--tenant", "acme")
	w.Run()
	w.InsertFor("acme", "test", "sent")
	r.Await("sent")
	r.AnswerStatus(http.StatusGone)
	w.Exec(`INSERT INTO outbox.events (id, type, tenant, key, payload) VALUES ('gone', 'test', 'acme', 'k', '{}'), ('behind', 'test', 'acme', 'k', '{}')`)
	w.Settle()
	awaitDisabled(w, "shop")
	w.Exec(`INSERT INTO outbox.events (id, type, tenant, key, payload) VALUES ('missed', 'test', 'acme', 'k', '{}'), ('foreign', 'test', 'globex', 'k', '{}')`)
	w.Settle()
	r.AnswerStatus(http.StatusOK)
	return r
}

func TestGoneDisablesAnEndpointAndResumeSendsWhatItMissed(t *testing.T) {
	w := harness.New(t)
	r := disable(w)
	shown := shownEndpoint(w, "shop")
	require.Contains(t, shown.Reason, "410")
	require.Equal(t, [2]int64{0, 2}, [2]int64{shown.Pending, shown.Dead})
	require.EqualValues(t, 1, shownStatus(w).Endpoints.Disabled)
	require.Len(t, r.Requests(), 2)
	requireRefusal(w, 1, "is disabled", "pause", "shop")

	w.Must("endpoints", "resume", "shop")
	r.Await("gone", "behind", "missed")
	w.Quiesce()
	require.Equal(t, []string{"sent", "gone", "behind", "missed"}, r.Accepted())
	require.Len(t, r.Requests(), 5)
	require.Nil(t, shownEndpoint(w, "shop").DisabledAt)
}

func TestResumeCanSkipWhatWasMissed(t *testing.T) {
	w := harness.New(t)
	r := disable(w)
	w.Must("endpoints", "resume", "shop", "--skip-missed")
	w.Must("endpoints", "resume", "shop")
	w.InsertFor("acme", "test", "later")
	r.Await("later")
	w.Quiesce()
	require.Equal(t, []string{"sent", "later"}, r.Accepted())
	require.EqualValues(t, 2, shownEndpoint(w, "shop").Dead)
}

func TestFiveDaysOfFailureDisableAStoredEndpointAlone(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	w.Must("run", "--drain")
	receivers := map[string]*harness.Receiver{"default": w.Receiver}
	for _, name := range []string{"five", "four", "idle"} {
		receivers[name] = w.AddEndpoint(name)
	}
	w.Exec(`UPDATE outbox.endpoints SET
		failing_since = now() - CASE name WHEN 'four' THEN interval '119 hours' ELSE '121 hours' END,
		failed_at = now() - CASE name WHEN 'idle' THEN interval '120 hours' ELSE '1 hour' END`)
	for _, r := range receivers {
		r.Answer(failFirst(1))
	}
	w.Run()
	w.Insert("", "event")
	awaitDisabled(w, "five")
	require.Contains(t, shownEndpoint(w, "five").Reason, "five days")
	for _, name := range []string{"default", "four", "idle"} {
		receivers[name].Await("event")
	}
	w.Until(`SELECT count(*) = 3 FROM outbox.endpoints WHERE state = 'active' AND failing_since IS NULL`)

	// It has its five days anew.
	w.Must("endpoints", "resume", "five")
	w.Insert("", "later")
	receivers["five"].Await("event", "later")
}

func TestGoneDoesNotDisableTheDefaultEndpoint(t *testing.T) {
	w := harness.New(t)
	w.Receiver.AnswerStatus(http.StatusGone)
	w.Run("OUTBOX_ENDPOINT_RETRY=0s")
	w.Insert("", "event")
	w.Receiver.AwaitArrival("event", 2)
	w.Quiesce()
	require.EqualValues(t, "active", shownEndpoint(w, "default").State)
}

func TestCopyCallsNoStoredEndpointUntilItIsResumed(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	r := w.AddEndpoint("customer")
	leaveWork(w)
	w.Set("OUTBOX_ENVIRONMENT=staging")
	requireRefusal(w, 1, "sends nothing from a copy", "test", "customer")
	w.Must("claim", "--fresh")
	w.Run()
	w.Insert("", "staged")
	w.Receiver.Await("staged")
	w.Settle()
	require.Contains(t, shownEndpoint(w, "customer").Reason, "claimed as a copy")
	require.Len(t, r.Requests(), 1)

	w.Must("endpoints", "resume", "customer")
	requireGot(w, r, "sent", "staged")
}

func TestRelayHoldsNoWALOnceTheLastEndpointIsRemoved(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("last")
	sendAndStop(w, "first")
	w.Must("endpoints", "remove", "last")
	w.Insert("", "unrouted")
	w.Run()
	w.Settle()
	require.EqualValues(t, 1, shownStatus(w).Unrouted)
}
