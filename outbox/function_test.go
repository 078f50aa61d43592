package outbox_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestSQLFunctionSendsTheTextAndReturnsTheID(t *testing.T) {
	w := harness.New(t)
	conn := connect(t, app(w))
	w.Run("OUTBOX_ENDPOINT_FORMAT=raw")

	for _, given := range []*string{nil, new("mine")} {
		var id string
		require.NoError(t, conn.QueryRow(t.Context(), `SELECT outbox.emit('order.paid', $1::varchar, key => 'k', tenant => 'acme',
			headers => '{"X-Note": "hi"}', deliver_at => '2020-01-01Z', id => $2)`, awkward, given).Scan(&id))
		if given != nil {
			require.Equal(t, *given, id)
		}
		r := w.Receiver.AwaitArrival(id, 1)
		require.Equal(t, awkward, string(r.Body))
		require.Equal(t, "hi", r.Header.Get("X-Note"))
		require.Equal(t, "order.paid k acme t", harness.Value[string](w,
			`SELECT concat_ws(' ', type, key, tenant, deliver_at = '2020-01-01Z') FROM outbox.events WHERE id = $1`, id))
	}
}

func TestSQLFunctionRefusesWhatAnInsertWould(t *testing.T) {
	w := harness.New(t)
	cfg := app(w)
	conn := connect(t, cfg)
	refuses := func(args, cause string) {
		_, err := conn.Exec(t.Context(), `SELECT outbox.emit(`+args+`)`)
		require.ErrorContains(t, err, cause)
	}

	refuses(`NULL, '{}'`, "type_is_required")
	refuses(`'test', NULL`, "payload_is_required")
	refuses(`'test', '"{}"'`, "payload_is_an_object_or_array")
	refuses(`'test', '{'`, "invalid input syntax for type json")
	refuses(`'test', '{}', id => ''`, "id_is_1_to_128")
	w.Exec(`REVOKE INSERT ON outbox.events FROM ` + cfg.RuntimeParams["role"])
	refuses(`'test', '{}'`, "permission denied for table events")
}
