package outbox_test

import (
	"database/sql"
	"encoding/json"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/outbox"
)

func TestMain(m *testing.M) { harness.Main(m) }

// awkward changes if anything parses it and writes it again, or quotes it wrongly.
const awkward = "{ \"z\": 12.50, \"a\":\"<Köln> \\\"{NULL},\\\\ \\u00e9 \\u0000 '$1'\",\r\n\t\"z\": 1e2 }"

var plain = outbox.Event{Type: "test", Payload: json.RawMessage(`{}`)}

// app applies the printed schema, and returns the settings of a role that has
// only what --grant-app gives, in a database that grants nothing by default.
func app(w *harness.World) *pgx.ConnConfig {
	role := "app_" + w.Database
	w.Exec(`ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC; CREATE ROLE ` + role)
	w.Exec(w.Must("schema", "--grant-app", role))
	cfg, err := pgx.ParseConfig(w.Server.URL(w.Database))
	require.NoError(w.T, err)
	cfg.RuntimeParams["role"] = role
	return cfg
}

func connect(t testing.TB, cfg *pgx.ConnConfig) *pgx.Conn {
	conn, err := pgx.ConnectConfig(harness.Context(t), cfg)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

// emitter emits in a transaction of its own, and tries to commit even after an error.
type emitter func(events ...outbox.Event) ([]string, error)

func withPgx(t testing.TB, cfg *pgx.ConnConfig, schema outbox.Schema) emitter {
	conn := connect(t, cfg)
	return func(events ...outbox.Event) ([]string, error) {
		tx, err := conn.Begin(t.Context())
		require.NoError(t, err)
		ids, err := schema.Emit(t.Context(), tx, events...)
		require.Equal(t, err == nil, tx.Commit(t.Context()) == nil, "the transaction must commit unless Emit failed: %v", err)
		return ids, err
	}
}

func withSQL(t testing.TB, cfg *pgx.ConnConfig, schema outbox.Schema) emitter {
	db := openSQL(t, cfg)
	return func(events ...outbox.Event) ([]string, error) {
		tx, err := db.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		ids, err := schema.EmitSQL(t.Context(), tx, events...)
		require.Equal(t, err == nil, tx.Commit() == nil, "the transaction must commit unless EmitSQL failed: %v", err)
		return ids, err
	}
}

func openSQL(t testing.TB, cfg *pgx.ConnConfig) *sql.DB {
	db := stdlib.OpenDB(*cfg)
	t.Cleanup(func() { _ = db.Close() })
	return db
}
