package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// installFor has an owner without superuser apply the printed schema, as a migration tool would.
func installFor(w *harness.World, grants ...string) (owner login) {
	owner = newLogin(w, "Owner", "")
	w.Exec(`GRANT CREATE ON DATABASE ` + w.Database + ` TO "` + owner.name + `"`)
	owner.psql(w.Must(append([]string{"schema"}, grants...)...), "--single-transaction")
	return owner
}

func TestRelayAndApplicationWorkWithThePrintedGrantsAlone(t *testing.T) {
	w := harness.New(t)
	app, relay := newLogin(w, "App", ""), newLogin(w, "Relay", "REPLICATION")
	w.Exec(`REVOKE TEMP ON DATABASE ` + w.Database + ` FROM PUBLIC; REVOKE ALL ON SCHEMA public FROM PUBLIC`)
	installFor(w, "--grant-app", app.name, "--grant-relay", relay.name)
	w.Set(append(relay.env(), "OUTBOX_MIGRATE=false", "OUTBOX_ENDPOINT_RETRY=0s")...)
	require.Empty(t, consult(w).starting("fail"))

	early := app.psql(`INSERT INTO outbox.events (type, payload) VALUES ('test', '{}') RETURNING id`)
	// A failure first, so that every table of the relay's is written.
	w.Receiver.Answer(failFirst(1))
	running := w.Run()
	app.psql(`INSERT INTO outbox.events (id, type, key, payload) VALUES ('keyed', 'test', 'k', '{}')
			ON CONFLICT (id) DO NOTHING RETURNING id, created_at;
		COPY outbox.events (id, type, payload) FROM STDIN;` + "\ncopied\ttest\t{}\n\\.\n")
	w.Receiver.Await(early, "keyed", "copied")
	w.Quiesce()
	rescan(w)
	require.NotNil(t, shownStatus(w).Leader)

	running.Stop()
	w.Exec(`SELECT pg_drop_replication_slot(slot_name)` + harness.Slot)
	w.Insert("", "healed")
	w.Must("run", "--drain")
	w.Receiver.Await("healed")

	for _, sql := range []string{
		`SELECT payload FROM outbox.events`, `SELECT headers FROM outbox.events`, `SELECT payload FROM outbox.parcels`,
		`SELECT response FROM outbox.attempts`, `UPDATE outbox.events SET type = 'x'`, `DELETE FROM outbox.events`,
	} {
		out, _ := app.try(sql)
		require.Contains(t, out, "permission denied", sql)
	}
	out, _ := relay.try(`UPDATE outbox.events SET type = 'forged'`)
	require.Contains(t, out, "permission denied")
}

func TestDoctorsAdviceTakesAPlainRoleToAWorkingRelay(t *testing.T) {
	w := harness.New(t)
	app := newLogin(w, "App", "")
	adopt(w, plainOutbox)
	w.Exec(`ALTER TABLE legacy OWNER TO "` + app.name + `", ENABLE ROW LEVEL SECURITY`)
	w.Set(newLogin(w, "Relay", "").env()...)

	require.Contains(t, consult(w).one(t, "fail replication"), "GRANT rds_replication")
	for _, fault := range []string{
		"fail replication", "fail schema", "fail table: the relay's role can't read", "fail table: row-level security", "fail publication",
	} {
		cure(w, fault)
	}
	require.Empty(t, consult(w).starting("fail"))
	w.Run()
	app.psql(`INSERT INTO legacy VALUES ('sent')`)
	w.Receiver.Await("sent")
	consult(w).one(t, "ok publication")
}

func TestLogsAdviceTakesAPlainRoleToAWorkingRelay(t *testing.T) {
	w := harness.New(t)
	adopt(w, plainOutbox)
	w.Exec(`INSERT INTO legacy VALUES ('sent')`)
	relay := w.Start(append(newLogin(w, "Relay", "").env(), "OUTBOX_START=beginning")...)
	for _, fault := range []string{"can't create the schema", "replication connection", "can't read", "CREATE PUBLICATION"} {
		followAdvice(w, waitsBecause(t, relay, fault))
	}
	w.Receiver.Await("sent")
}

func TestRoleWithoutGrantsOnAnInstalledSchemaIsGivenThem(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	role := newLogin(w, "Relay", "REPLICATION")
	w.Set(role.env()...)
	consult(w).one(t, "fail schema")
	relay := w.Start()
	followAdvice(w, waitsBecause(t, relay, "lacks rights"))
	w.Insert("", "sent")
	w.Receiver.Await("sent")
	relay.Stop()

	for _, right := range []string{"DELETE ON outbox.parcels", "SELECT ON outbox.status", "USAGE ON SCHEMA outbox"} {
		w.Exec(`REVOKE ` + right + ` FROM "` + role.name + `"`)
		cure(w, "fail schema")
	}
}

func TestRelayThatMayNotRepairThePublicationWaitsAndLosesNothing(t *testing.T) {
	w := harness.New(t)
	role := newLogin(w, "Relay", "REPLICATION")
	installFor(w, "--grant-relay", role.name)
	w.Set(role.env()...)
	relay := w.Run()

	w.Exec(`DROP PUBLICATION outbox_relay_outbox`)
	w.Insert("", "unpublished")
	reason := waitsBecause(t, relay, "owns both the publication and its tables, run")
	require.Equal(t, printedSQL.FindString(reason), printedSQL.FindString(consult(w).one(t, "fail publication")))
	followAdvice(w, reason)
	w.Receiver.Await("unpublished")

	cure(w, "warn publication")
	w.Exec(`ALTER PUBLICATION outbox_relay_outbox DROP TABLE outbox.events`)
	w.Insert("", "repaired")
	w.Receiver.Await("repaired")
}

func TestPrintedSchemaPublishesAndGrantsAnAdoptedTable(t *testing.T) {
	w := harness.New(t)
	role := newLogin(w, "Relay", "REPLICATION")
	w.Exec(`CREATE SCHEMA "My App"; CREATE TABLE "My App".outbox ` + plainOutbox + `; INSERT INTO "My App".outbox VALUES ('old')`)
	w.Set(`OUTBOX_TABLE="My App".outbox`, "OUTBOX_SCHEMA=order", "OUTBOX_START=beginning", "OUTBOX_MIGRATE=false")
	superuserOf(w).psql(w.Must("schema", "--grant-relay", role.name), "--single-transaction")
	w.Run(role.env()...)
	w.Exec(`INSERT INTO "My App".outbox VALUES ('new')`)
	w.Receiver.Await("old", "new")
}

func TestRelayMigratesIntoASchemaThatWasMadeForIt(t *testing.T) {
	w := harness.New(t)
	w.Exec(`CREATE SCHEMA outbox`)
	w.Set(newLogin(w, "Relay", "REPLICATION").env()...)
	cure(w, "fail schema")
	consult(w).one(t, "fail publication")
	followAdvice(w, waitsBecause(t, w.Start(), "CREATE PUBLICATION"))
	w.Insert("", "sent")
	w.Receiver.Await("sent")
}
