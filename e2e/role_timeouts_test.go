package e2e

import (
	"errors"
	"testing"

	"github.com/jackc/pglogrepl"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// A commit that is always cut off would have its events sent again and again.
func TestCommitIsFreeOfTheDatabasesTimeouts(t *testing.T) {
	const timeouts = `pg_settings WHERE name IN ('statement_timeout', 'lock_timeout', 'transaction_timeout')`
	w := harness.New(t)
	w.Migrate()
	w.Exec(`DO $$ DECLARE timeout text; BEGIN FOR timeout IN SELECT name FROM ` + timeouts + ` LOOP
		EXECUTE format('ALTER DATABASE %I SET %s = 3600000', current_database(), timeout); END LOOP; END $$`)
	w.Exec(`CREATE TABLE inherited (name text)`)
	w.Exec(`CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		INSERT INTO inherited SELECT name FROM ` + timeouts + ` AND setting = '3600000'; RETURN NULL; END $$`)
	w.Exec(`CREATE TRIGGER note AFTER INSERT ON outbox.attempts EXECUTE FUNCTION note()`)

	w.Insert("", "one")
	w.Must("run", "--drain")
	require.Equal(t, 1, harness.Value[int](w, `SELECT count(*) FROM outbox.attempts`))
	require.Empty(t, harness.Values[string](w, `SELECT name FROM inherited`))
}

func TestStreamFromAnExistingSlotOutwaitsTheRolesLockTimeout(t *testing.T) {
	w, ctx := harness.New(t), harness.Context(t)
	w.Must("run", "--drain")
	w.Insert("", "one")
	w.Until(`SELECT NOT active` + harness.Slot)
	outbox, err := source.Describe(ctx, w.DB, "outbox", source.Adoption{})
	require.NoError(t, err)
	cfg, err := store.ParseURL(w.Server.URL(w.Database), source.Application)
	require.NoError(t, err)
	cfg.ConnConfig.RuntimeParams["lock_timeout"] = "100ms"
	conn, err := source.Connect(ctx, &cfg.ConnConfig.Config)
	require.NoError(t, err)
	defer conn.Close()

	maintenance := w.Begin()
	_, err = maintenance.Exec(ctx, `LOCK pg_publication`)
	require.NoError(t, err)
	stream, err := conn.Stream(ctx, outbox, source.StreamStart{Slot: harness.Value[string](w, `SELECT slot FROM outbox.checkpoint`)})
	require.NoError(t, err)
	w.Until(`SELECT EXISTS (SELECT FROM pg_locks WHERE pid = $1 AND waitstart < now() - interval '200ms')
		OR EXISTS (SELECT FROM pg_stat_activity WHERE pid = $1 AND state = 'idle')`, conn.PID)
	require.NoError(t, maintenance.Rollback(ctx))

	arrived := errors.New("the row arrived")
	require.ErrorIs(t, stream.Read(ctx, func(items []source.Item, _ pglogrepl.LSN) error {
		if len(items) > 0 {
			return arrived
		}
		return nil
	}), arrived)
}
