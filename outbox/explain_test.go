package outbox_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/outbox"
)

func TestRefusalNamesTheEventAndTheCause(t *testing.T) {
	w := harness.New(t)
	cfg := app(w)
	w.Insert("", "taken")
	// Postgres words the detail differently for a role that may read the whole row.
	owner := cfg.Copy()
	delete(owner.RuntimeParams, "role")
	simple := cfg.Copy()
	simple.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	emitters := []emitter{withPgx(t, cfg, ""), withSQL(t, cfg, ""), withPgx(t, owner, ""), withPgx(t, simple, "")}

	for cause, spoil := range map[string]func(*outbox.Event){
		"type_is_required":              func(e *outbox.Event) { e.Type = "" },
		"payload_is_required":           func(e *outbox.Event) { e.Payload = nil },
		"payload_is_an_object_or_array": func(e *outbox.Event) { e.Payload = []byte(`"secret"`) },
		"id_is_1_to_128":                func(e *outbox.Event) { e.ID = "a.b" },
		"duplicate key":                 func(e *outbox.Event) { e.ID = "taken" },
		"headers_have_valid_http_names": func(e *outbox.Event) { e.Headers = map[string]string{"a b": "secret"} },
		"Payload must be JSON":          func(e *outbox.Event) { e.Payload = []byte(`{"secret": `) },
		"Payload must be UTF-8":         func(e *outbox.Event) { e.Payload = []byte("[\"secret\xff\"]") },
		"Key must be UTF-8":             func(e *outbox.Event) { e.Key = "a\x00b" },
		"Headers must be UTF-8":         func(e *outbox.Event) { e.Headers = map[string]string{"a": "secret\x00"} },
	} {
		bad := plain
		spoil(&bad)
		for _, emit := range emitters {
			ids, err := emit(plain, bad, plain)
			require.ErrorContains(t, err, cause)
			require.ErrorContains(t, err, "events[1]")
			require.ErrorAs(t, err, new(*pgconn.PgError))
			require.NotContains(t, err.Error(), "secret")
			require.Nil(t, ids)
		}
	}
	require.Equal(t, []string{"taken"}, harness.Values[string](w, `SELECT id FROM outbox.events`))
}

func TestMissingSchemaOrGrantNamesTheCommandToRun(t *testing.T) {
	w := harness.New(t)
	cfg := app(w)

	_, err := withPgx(t, cfg, `no"such`)(plain)
	require.ErrorContains(t, err, `no"such.events`)
	require.ErrorContains(t, err, "outbox-relay migrate")

	w.Exec(`REVOKE INSERT ON outbox.events FROM ` + cfg.RuntimeParams["role"])
	_, err = withSQL(t, cfg, "")(plain)
	require.ErrorContains(t, err, "--grant-app")
}
