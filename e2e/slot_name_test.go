package e2e

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/source"
)

// Two databases' slots can have one name where Postgres cuts it short.
func TestAnotherDatabasesSlotOfTheSameNameIsLeftAlone(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	name := source.SlotName("outbox", harness.Value[int64](w, `SELECT oid::bigint FROM pg_database WHERE datname = current_database()`))
	other, err := pgx.Connect(t.Context(), w.Server.URL("postgres"))
	require.NoError(t, err)
	defer other.Close(t.Context())
	_, err = other.Exec(t.Context(), `SELECT pg_create_logical_replication_slot($1, 'pgoutput')`, name)
	require.NoError(t, err)

	r := w.Start()
	r.AwaitLog("belongs to database")
	r.Stop()
	awaitNoLeader(w)
	w.Must("uninstall")

	_, err = other.Exec(t.Context(), `SELECT pg_drop_replication_slot($1)`, name)
	require.NoError(t, err)
}
