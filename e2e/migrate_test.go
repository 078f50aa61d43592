package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// installVersion applies the printed schema up to a version, as an earlier release would have left it.
func installVersion(w *harness.World, version int) {
	later := store.Script("outbox", version)
	whole := w.Must("schema")
	require.Contains(w.T, whole, later)
	superuserOf(w).psql(strings.Replace(whole, later, "", 1), "--single-transaction")
}

func dumpedSchema(w *harness.World) string {
	out, err := w.Server.Command(harness.Context(w.T), "pg_dump", "--schema-only", w.Database).Output()
	require.NoError(w.T, err)
	return regexp.MustCompile(`(?m)^\\(un)?restrict .*$`).ReplaceAllString(string(out), "") // a random key
}

func wipe(w *harness.World) {
	w.Exec(`DROP SCHEMA outbox CASCADE; DROP PUBLICATION outbox_relay_outbox`)
}

func TestPrintedSchemaWholeOrInStepsIsWhatMigrateMakes(t *testing.T) {
	w := harness.New(t)
	latest := store.LatestVersion()
	require.JSONEq(t, fmt.Sprintf(`{"from": 0, "to": %d}`, latest), w.Must("migrate", "--json"))
	require.Contains(t, w.Must("migrate"), "up to date")
	require.Zero(t, harness.Value[int](w, `SELECT count(*)`+harness.Slot))
	migrated := dumpedSchema(w)
	require.Contains(t, migrated, "CREATE PUBLICATION")

	for from := 0; from <= latest; from++ {
		if wipe(w); from > 0 {
			installVersion(w, from)
		}
		// No database is needed to print.
		out := w.Command([]string{"OUTBOX_DATABASE_URL="}, "schema", "--from", strconv.Itoa(from))
		require.Zero(t, out.Status, out.Stderr)
		superuserOf(w).psql(out.Stdout, "--single-transaction")
		require.Equal(t, migrated, dumpedSchema(w), "from %d", from)
		require.Contains(t, w.Must("migrate"), "up to date")
	}
}

func TestSchemaRefusesWhatItCannotPrint(t *testing.T) {
	w := harness.New(t)
	for _, flag := range []string{"--from=-1", "--from=" + strconv.Itoa(store.LatestVersion()+1), "--from=one", "--grant-app= ", "--grant-app=", "--grant-relay="} {
		out := w.Command(nil, "schema", flag)
		require.Equal(t, 2, out.Status, flag)
		require.Empty(t, out.Stdout)
	}
}

func TestRolesCanBeGrantedLaterAndInLists(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	first, second, relay := newLogin(w, "first; --", ""), newLogin(w, "Second", ""), newLogin(w, "Relay", "REPLICATION")
	superuserOf(w).psql(w.Must("schema", "--from", strconv.Itoa(store.LatestVersion()),
		"--grant-app", first.name+`, "`+second.name+`"`, "--grant-relay", relay.name+"\n"))
	for _, app := range []login{first, second} {
		app.psql(`INSERT INTO outbox.events (type, payload) VALUES ('test', '{}') RETURNING id`)
	}
	w.Run(relay.env()...)
	w.Receiver.AwaitCount(2)
}

func TestRelayThatMayNotMigrateWaitsUntilTheSchemaIsApplied(t *testing.T) {
	w := harness.New(t)
	w.Set("OUTBOX_MIGRATE=false")
	relay := w.Start()
	waitsBecause(t, relay, "`outbox-relay schema`")
	consult(w).one(t, "fail schema")
	require.Nil(t, harness.Value[*string](w, `SELECT to_regnamespace('outbox')::text`))

	previous := store.LatestVersion() - 1
	installVersion(w, previous)
	w.Insert("", "sent")
	waitsBecause(t, relay, fmt.Sprintf("`outbox-relay schema --from %d`", previous))
	superuserOf(w).psql(w.Must("schema", "--from", strconv.Itoa(previous)), "--single-transaction")
	w.Receiver.Await("sent")
}

func TestOlderSchemaIsUpgradedOnlyByARoleThatOwnsIt(t *testing.T) {
	w := harness.New(t)
	previous := store.LatestVersion() - 1
	installVersion(w, previous)
	w.Insert("", "sent")
	role := newLogin(w, "Relay", "REPLICATION")
	w.Exec(fmt.Sprintf(`GRANT USAGE ON SCHEMA outbox TO %q; GRANT ALL ON ALL TABLES IN SCHEMA outbox TO %[1]q`, role.name))
	require.Contains(t, consult(w, role.env()...).one(t, "fail"), fmt.Sprintf("--from %d --grant-relay %s", previous, role.name))
	require.Equal(t, 1, w.Command(role.env(), "migrate").Status)

	require.Contains(t, consult(w).one(t, "ok schema"), "will update")
	w.Run()
	w.Receiver.Await("sent")
	require.Equal(t, store.LatestVersion(), harness.Value[int](w, `SELECT max(version) FROM outbox.migrations`))
}

func TestRelayRunsOnANewerSchema(t *testing.T) {
	w := harness.New(t)
	w.Set("OUTBOX_ENDPOINT_RETRY=0s,0s")
	w.Receiver.Answer(failFirst(2))
	relay := w.Run()
	newer := store.LatestVersion() + 1
	for _, table := range harness.Values[string](w, `SELECT tablename::text FROM pg_tables WHERE schemaname = 'outbox'`) {
		w.Exec(`ALTER TABLE outbox.` + table + ` ADD newer int NOT NULL DEFAULT 0`)
	}
	w.Exec(`INSERT INTO outbox.migrations (version) VALUES ($1)`, newer)
	w.Insert("k", "during")
	w.Quiesce()
	require.NotContains(t, relay.Log(), `"waiting"`)
	relay.Stop()

	w.Run()
	w.Insert("k", "after")
	w.Receiver.Await("during", "after")
	require.JSONEq(t, fmt.Sprintf(`{"from": %[1]d, "to": %[1]d}`, newer), w.Must("migrate", "--json"))
	require.Empty(t, consult(w).starting("fail"))
	require.NotNil(t, shownStatus(w).Leader)
}

func TestFirstStartsAtOnceMigrateOnceAndNoneFails(t *testing.T) {
	w := harness.New(t)
	// Holds each at its first DDL, or behind the one that got there, until all have come.
	gate := w.Begin()
	_, err := gate.Exec(t.Context(), `SELECT pg_advisory_xact_lock(1)`)
	require.NoError(t, err)
	w.Exec(`CREATE FUNCTION gate() RETURNS event_trigger LANGUAGE plpgsql SET lock_timeout = 0 AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); END';
		CREATE EVENT TRIGGER gate ON ddl_command_start EXECUTE FUNCTION gate()`)
	relays := []*harness.Relay{w.Start(), w.Start(), w.Start()}
	command := w.Spawn(nil, "migrate")
	w.Until(`SELECT count(*) = 4 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`)
	require.NoError(t, gate.Rollback(t.Context()))

	require.NoError(t, command.Wait(harness.Context(t)))
	w.Insert("", "sent")
	w.Receiver.Await("sent")
	w.Settle()
	require.Len(t, w.Receiver.Requests(), 1)
	require.Equal(t, store.LatestVersion(), harness.Value[int](w, `SELECT count(*) FROM outbox.migrations`))
	for _, relay := range relays {
		harness.Eventually(t, "a role for each relay", func() bool { return regexp.MustCompile(`"(streaming|standing by)"`).MatchString(relay.Log()) })
		require.NotContains(t, relay.Log(), "SQLSTATE")
	}
}

func TestSchemaWithSomeoneElsesTablesIsLeftAlone(t *testing.T) {
	w := harness.New(t)
	w.Exec(`CREATE TABLE migrations (version bigint); INSERT INTO migrations VALUES (20260101);
		CREATE SCHEMA outbox; CREATE TABLE outbox.events ` + plainOutbox)
	for schema, table := range map[string]string{"public": "migrations", "outbox": "events"} {
		out := w.Command([]string{"OUTBOX_SCHEMA=" + schema}, "migrate")
		require.Equal(t, 1, out.Status)
		require.Contains(t, out.Stderr, "already has "+table)
		require.Contains(t, consult(w, "OUTBOX_SCHEMA="+schema).one(t, "fail"), "set OUTBOX_SCHEMA")
	}
	w.Run("OUTBOX_SCHEMA=relay", "OUTBOX_TABLE=outbox.events")
	w.Exec(`INSERT INTO outbox.events VALUES ('sent')`)
	w.Receiver.Await("sent")
}
