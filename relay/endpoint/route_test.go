package endpoint

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

func TestFilterRunsOnlyOnWhatTheRouteSubscribesTo(t *testing.T) {
	route, err := ParseRoute("acme", "order.*", "payload.total > 100")
	require.NoError(t, err)
	for _, tc := range []struct {
		tenant, eventType, payload, problem string
		takes, fails                        bool
	}{
		{"acme", "order.paid", `{"total": 101}`, "", true, false},
		{"acme", "order.paid", `{"total": 100}`, "", false, false},
		{"acme", "order.paid", `{}`, "", true, true},
		{"acme", "order.paid", ``, "it is too large", true, false},
		{"acme", "user.created", `{}`, "", false, false},
		{"other", "order.paid", `{}`, "", false, false},
		{"other", "order.paid", ``, "it is too large", false, false},
	} {
		takes, err := route.Takes(&Subject{Event: &event.Event{Tenant: tc.tenant, Type: tc.eventType, Payload: []byte(tc.payload), Problem: tc.problem}})
		require.Equal(t, []bool{tc.takes, tc.fails}, []bool{takes, err != nil}, "%+v", tc)
	}
}
