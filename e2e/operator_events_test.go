package e2e

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

type operatorEvent struct {
	Type string
	Data struct {
		Endpoint, Tenant, Error string
		EventID                 string `json:"event_id"`
		Count                   int
	}
}

// awaitOperatorEvent returns the nth event that the receiver accepted, from 1.
func awaitOperatorEvent(t *testing.T, r *harness.Receiver, n int) (e operatorEvent) {
	r.AwaitCount(n)
	require.NoError(t, json.Unmarshal(r.Requests(r.Accepted()[n-1])[0].Body, &e))
	return e
}

func TestOperatorsHearOfAnOutageItsEndAndADisabling(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	operator := w.AddEndpoint("operator", "--types", "outbox.endpoint.*")
	ownTenant := w.AddEndpoint("own", "--tenant", "acme", "--types", "outbox.endpoint.disabled")
	otherTenant := w.AddEndpoint("other", "--tenant", "globex", "--types", "outbox.*")
	shop := w.AddEndpoint("shop", "--tenant", "acme", "--retry", "10ms,10ms,1h")
	shop.AnswerStatus(http.StatusServiceUnavailable)
	relay := w.Run()
	w.Exec(`INSERT INTO outbox.events (type, tenant, payload) SELECT 'test', 'acme', '{}' FROM generate_series(1, 50)`)

	failing := awaitOperatorEvent(t, operator, 1)
	require.Equal(t, "outbox.endpoint.failing", failing.Type)
	require.Equal(t, "shop", failing.Data.Endpoint)
	require.Equal(t, "acme", failing.Data.Tenant)
	require.Contains(t, failing.Data.Error, "503")

	// The next leader knows that the alarm was raised.
	relay.Stop()
	shop.AnswerStatus(http.StatusOK)
	w.Run()
	require.Equal(t, "outbox.endpoint.recovered", awaitOperatorEvent(t, operator, 2).Type)

	shop.AnswerStatus(http.StatusGone)
	w.InsertFor("acme", "test", "last")
	require.Equal(t, "outbox.endpoint.disabled", awaitOperatorEvent(t, operator, 3).Type)
	w.Quiesce()
	require.Len(t, operator.Accepted(), 3)
	require.Len(t, ownTenant.Accepted(), 1)
	require.Empty(t, otherTenant.Requests())
	require.Len(t, w.Receiver.Accepted(), 51, "* does not name them")
}

func TestEventsAboutTheDeadNeitherLoopNorFlood(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	w.Set("OUTBOX_ENDPOINT_RETRY=none")
	w.Receiver.AnswerStatus(http.StatusInternalServerError)
	operator := w.AddEndpoint("operator", "--types", "outbox.delivery.dead")
	broken := w.AddEndpoint("broken", "--types", "outbox.delivery.dead", "--retry", "none")
	broken.AnswerStatus(http.StatusInternalServerError)
	relay := w.Run()
	w.Insert("", "first")

	dead := awaitOperatorEvent(t, operator, 1)
	require.Equal(t, "outbox.delivery.dead", dead.Type)
	require.Equal(t, "default", dead.Data.Endpoint)
	require.Equal(t, "first", dead.Data.EventID)
	require.Equal(t, 1, dead.Data.Count)

	w.Insert("k", "a", "b", "c")
	w.Until(`SELECT dead = 5 FROM outbox.status`)
	// A stop announces what was waiting for its minute.
	relay.Stop()
	w.Run()
	require.Equal(t, 3, awaitOperatorEvent(t, operator, 2).Data.Count)
	w.Until(`SELECT dead = 6 FROM outbox.status`)
	require.Equal(t, 2, harness.Value[int](w, `SELECT count(*) FROM outbox.events WHERE type = 'outbox.delivery.dead'`))
}

func TestNoOperatorEventIsWrittenThatNobodyNames(t *testing.T) {
	w := harness.New(t)
	w.Receiver.AnswerStatus(http.StatusInternalServerError)
	relay := w.Run("OUTBOX_ENDPOINT_RETRY=none")
	w.InsertMany("e", 50)
	w.Until(`SELECT failing_since IS NOT NULL FROM outbox.endpoints`)
	relay.Stop()
	require.Equal(t, 50, harness.Value[int](w, `SELECT count(*) FROM outbox.events`))
}

func TestOperatorEventThatPostgresRefusesHoldsUpNothing(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	operator := w.AddEndpoint("operator", "--types", "outbox.endpoint.disabled")
	w.Exec(`ALTER TABLE outbox.events ADD CHECK (type = 'test' OR tenant <> 'acme')`)
	for _, tenant := range []string{"acme", "globex"} {
		w.AddEndpoint(tenant, "--tenant", tenant).AnswerStatus(http.StatusGone)
	}
	w.Run()

	w.InsertFor("acme", "test", "a")
	w.Until(`SELECT state = 'disabled' FROM outbox.endpoints WHERE name = 'acme'`)
	w.InsertFor("globex", "test", "b")
	require.Equal(t, "globex", awaitOperatorEvent(t, operator, 1).Data.Endpoint)
}
