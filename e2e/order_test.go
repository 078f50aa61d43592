package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// refuse fails every attempt of one event, and accepts all others.
func refuse(id string) harness.Answer {
	return func(r *harness.Request, _ http.Header) int {
		if r.ID == id {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	}
}

func TestFailingDeliveryHoldsBackItsOwnKeyAlone(t *testing.T) {
	w := harness.New(t)
	w.Set("OUTBOX_ENDPOINT_RETRY=1h")
	w.Receiver.Answer(refuse("a1"))
	relay := w.Run()
	w.Insert("a", "a1", "a2")
	w.Insert("b", "b1")
	w.Insert("", "free")
	w.Receiver.Await("b1", "free")
	w.Until(`SELECT count(*) = 1 FROM outbox.attempts WHERE event_id = 'a1'`)

	// The next relay knows of the blocked key from Postgres alone.
	relay.Stop()
	w.Run()
	w.Insert("a", "a3")
	w.Insert("b", "b2")
	w.Receiver.Await("b2")
	w.Settle()
	require.Empty(t, w.Receiver.Requests("a2", "a3"))

	w.Receiver.AnswerStatus(http.StatusOK)
	w.Exec(`UPDATE outbox.deliveries SET next_attempt_at = now() WHERE event_id = 'a1'`)
	w.Quiesce()
	require.Equal(t, []string{"a1", "a2", "a3"}, w.Receiver.Accepted()[3:])
}

func TestDeadDeliveryFreesItsKey(t *testing.T) {
	w := harness.New(t)
	w.Receiver.Answer(refuse("poison"))
	w.Run("OUTBOX_ENDPOINT_RETRY=10ms,10ms")
	w.Insert("k", "before", "poison", "after")
	w.Quiesce()

	require.Equal(t, []string{"before", "poison", "poison", "poison", "after"}, arrivals(w))
}

func TestKeyIsSentOneAtATimeWhileOthersGoInParallel(t *testing.T) {
	w := harness.New(t)
	release := w.Receiver.Hold("k1", "free1", "free2")
	w.Run("OUTBOX_ENDPOINT_TIMEOUT=1h")
	w.Insert("k", "k1", "k2")
	w.Insert("", "free1", "free2")
	for _, id := range []string{"k1", "free1", "free2"} {
		w.Receiver.AwaitArrival(id, 1)
	}
	w.Settle()
	require.Empty(t, w.Receiver.Requests("k2"))

	release()
	w.Quiesce()
	require.ElementsMatch(t, []string{"k1", "k2", "free1", "free2"}, arrivals(w))
}

func TestOrderingNoneIgnoresKeys(t *testing.T) {
	w := harness.New(t)
	w.Receiver.Hold("k1")
	w.Run("OUTBOX_ENDPOINT_ORDERING=none", "OUTBOX_ENDPOINT_TIMEOUT=1h")
	w.Insert("k", "k1", "k2")
	w.Receiver.Await("k2")
	require.Equal(t, []string{"k2"}, w.Receiver.Accepted())
}
