package e2e

import (
	"bytes"
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// leaveWork stops with one event of each kind: sent, parked and never read.
func leaveWork(w *harness.World) {
	w.Set("OUTBOX_ENVIRONMENT=production")
	r := w.Run()
	w.Insert("", "sent")
	w.Exec(`INSERT INTO outbox.events (id, type, payload, deliver_at) VALUES ('parked', 'test', '{}', now() + interval '1 day')`)
	w.Settle()
	r.Stop()
	w.Until(`SELECT NOT active` + harness.Slot)
	w.Exec(`UPDATE outbox.deliveries SET next_attempt_at = now(); DELETE FROM outbox.events WHERE id = 'parked'`)
	w.Insert("", "unread")
}

func dumpOf(w *harness.World, options ...string) []byte {
	dump, err := w.Server.Command(harness.Context(w.T), "pg_dump", append(options, w.Database)...).Output()
	require.NoError(w.T, err)
	return dump
}

func restoreDump(dump []byte, w *harness.World) *harness.World {
	psql := w.Server.Command(harness.Context(w.T), "psql", "--quiet", "--set=ON_ERROR_STOP=1", w.Database)
	psql.Stdin = bytes.NewReader(dump)
	out, err := psql.CombinedOutput()
	require.NoError(w.T, err, "%s", out)
	w.Set("OUTBOX_ENVIRONMENT=production")
	return w
}

func cloneDatabase(w *harness.World) *harness.World {
	name, maintenance := w.Database+"_clone", w.On(w.Server, "postgres")
	w.DB.Reset() // a template may have no sessions
	maintenance.Until(`NOT EXISTS (SELECT FROM pg_stat_activity WHERE datname = $1)`, w.Database)
	maintenance.Exec(`CREATE DATABASE ` + name + ` TEMPLATE ` + w.Database)
	w.T.Cleanup(func() {
		harness.Eventually(w.T, "the clone to be dropped", func() bool {
			_, err := maintenance.DB.Exec(context.Background(), `DROP DATABASE `+name+` WITH (FORCE)`)
			return err == nil
		})
	})
	clone := w.On(w.Server, name)
	clone.Set("OUTBOX_ENVIRONMENT=production")
	return clone
}

var waysToCopy = map[string]func(*harness.World) *harness.World{
	"another cluster": func(w *harness.World) *harness.World {
		return restoreDump(dumpOf(w), w.On(harness.NewServer(w.T, nil), "postgres"))
	},
	"another database":     cloneDatabase,
	"restored from a dump": func(w *harness.World) *harness.World { return restoreDump(dumpOf(w, "--clean"), w) },
	"OUTBOX_ENVIRONMENT is": func(w *harness.World) *harness.World {
		w.Set("OUTBOX_ENVIRONMENT=staging")
		return w
	},
}

func TestRestoreUnderARunningRelaySendsNothing(t *testing.T) {
	w := harness.New(t)
	w.Set("OUTBOX_ENVIRONMENT=production")
	r := w.Run()
	w.Insert("", "sent")
	w.Quiesce()
	dump := dumpOf(w)
	// The relay's reads can deadlock with the drop, which Postgres may then give up.
	harness.Eventually(t, "the schema to be dropped", func() bool {
		_, err := w.DB.Exec(t.Context(), dropPublication+`DROP SCHEMA outbox CASCADE`)
		return err == nil
	})
	r.AwaitLog("if a restore is under way")
	restoreDump(dump, w)
	awaitComplaint(w, r, "restored from a dump")
	require.Len(t, w.Receiver.Requests(), 1)
}

func TestClaimingACloneLeavesTheOriginalAsItWas(t *testing.T) {
	w := harness.New(t)
	leaveWork(w)
	clone := cloneDatabase(w)
	require.Contains(t, clone.Command(nil, "heal").Stderr, "sends nothing from a copy")
	clone.Exec(`INSERT INTO outbox.endpoints (name, url, dialect, state, types, ordered)
		SELECT 'customer', url, dialect, 'active', types, ordered FROM outbox.endpoints`)
	require.Regexp(t, `dropped: 1\..* Stored endpoints are paused`, clone.Must("claim", "--fresh"))
	require.Equal(t, "paused", harness.Value[string](clone, `SELECT state FROM outbox.endpoints WHERE name = 'customer'`))
	clone.Run()

	w.Run()
	requireEachOnce(w, "sent", "parked", "unread")
	require.Empty(t, shownStatus(w).PossibleGaps)
}

func TestClaimFreshRefusesTheRealDatabase(t *testing.T) {
	w := harness.New(t)
	leaveWork(w)
	require.Contains(t, w.Must("claim", "--resume"), "Nothing to claim")
	// The second is an operator's shell that lacks the relays' label.
	for _, label := range []string{"production", ""} {
		out := w.Command([]string{"OUTBOX_ENVIRONMENT=" + label}, "claim", "--fresh")
		require.Equal(t, 1, out.Status)
		require.Contains(t, out.Stderr, "--force")
	}
	require.EqualValues(t, 1, shownStatus(w).Pending)

	w.Must("claim", "--fresh", "--force")
	w.Run()
	w.Insert("", "later")
	requireEachOnce(w, "sent", "later")
}

func TestShellWithoutTheLabelCannotStopTheRelays(t *testing.T) {
	w, unset := harness.New(t), []string{"OUTBOX_ENVIRONMENT="}
	w.Set("OUTBOX_ENVIRONMENT=production")
	r := w.Run()
	require.Contains(t, consult(w, unset...).one(t, "fail copy"), "set it to that")
	require.Equal(t, 1, w.Command(unset, "claim", "--resume").Status)
	w.Insert("", "labelled")
	requireEachOnce(w, "labelled")

	r.Stop()
	w.Set(unset...)
	w.Must("claim", "--resume", "--force")
	w.Run()
	w.Insert("", "unlabelled")
	requireEachOnce(w, "labelled", "unlabelled")
}

// It may have millions of rows to drop.
func TestClaimFreshIsFreeOfTheDatabasesTimeouts(t *testing.T) {
	w := harness.New(t)
	leaveWork(w)
	w.Exec(`DO $$ DECLARE timeout text; BEGIN
		FOR timeout IN SELECT name FROM pg_settings WHERE name IN ('statement_timeout', 'transaction_timeout') LOOP
			EXECUTE format('ALTER DATABASE %I SET %s = 3600000', current_database(), timeout);
		END LOOP; END $$`)
	w.Exec(`CREATE FUNCTION take_long() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		ASSERT NOT EXISTS (SELECT FROM pg_settings WHERE name IN ('statement_timeout', 'transaction_timeout') AND setting <> '0');
		RETURN NULL; END $$`)
	w.Exec(`CREATE TRIGGER take_long AFTER DELETE ON outbox.deliveries EXECUTE FUNCTION take_long()`)

	w.Must("claim", "--fresh", "--force")
	require.Zero(t, shownStatus(w).Pending)
}
