package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestFilterChoosesEventsAndAFailureIsDeadWithTheReason(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	relay := w.Run(`OUTBOX_ENDPOINT_FILTER=payload.account == 9007199254740993`)
	stored := w.AddEndpoint("eu", "--filter", `"X-Region" in headers && headers["X-Region"] == "eu" && created_at > timestamp("2020-01-01T00:00:00Z")`)
	w.Exec(`INSERT INTO outbox.events (id, type, key, payload, headers) VALUES
		('neighbour', 'test', 'k', '{"account": 9007199254740992}', '{"X-Region": "eu"}'),
		('broken', 'test', 'k', '{"card": "hunter2"}', NULL),
		('exact', 'test', 'k', '{"account": 9007199254740993}', '{"X-Region": "us"}')`)
	w.Quiesce()

	require.Equal(t, []string{"exact"}, w.Receiver.Accepted())
	require.Equal(t, []string{"neighbour"}, stored.Accepted())
	require.Equal(t, []string{`broken default dead the filter failed: there is no "account": test for it first, with has() or in`},
		harness.Values[string](w, `SELECT concat_ws(' ', event_id, endpoint, state, last_error) FROM outbox.deliveries`))
	require.NotContains(t, relay.Log(), "hunter2")

	out := w.Command([]string{"OUTBOX_ENDPOINT_FILTER=payload.paid"}, "run")
	require.Equal(t, 2, out.Status)
	require.Contains(t, out.Stderr, "OUTBOX_ENDPOINT_FILTER: gives dyn, and must give true or false")
}
