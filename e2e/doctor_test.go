package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestDoctorPassesAFreshDatabaseAndChangesNothing(t *testing.T) {
	w := harness.New(t)
	before := dumpedSchema(w)
	out := w.Must("doctor")
	require.Regexp(t, `^ok +server +PostgreSQL \d+.*\nok +replication .*\nok +schema .*\nok +endpoint .*\nok +slot .*\n`, out)
	require.Regexp(t, `\nwarn +wal limit +max_slot_wal_keep_size is unlimited`, out)
	require.Equal(t, before, dumpedSchema(w))
	require.Zero(t, harness.Value[int](w, `SELECT count(*)`+harness.Slot))
}

func TestDoctorExplainsConnections(t *testing.T) {
	w := harness.New(t)
	require.Equal(t, 2, w.Command([]string{"OUTBOX_DATABASE_URL="}, "doctor").Status)
	wrong := strings.Replace(newLogin(w, "Relay", "").url, ":password@", ":wrong-secret@", 1)
	for _, url := range []string{wrong, w.Server.URL("absent")} {
		all := consult(w, "OUTBOX_DATABASE_URL="+url)
		require.Len(t, all, 1)
		require.Contains(t, all.one(t, "fail connection"), "OUTBOX_DATABASE_URL")
		require.NotContains(t, all[0], "wrong-secret")
	}
	require.Contains(t, consult(w, "OUTBOX_REPLICATION_URL="+w.Server.URL("postgres")).one(t, "fail replication"), "same database")

	// An error of several lines stays in its column, and the rows after it in theirs.
	out := w.Command([]string{"OUTBOX_REPLICATION_URL=postgres://nobody@" + w.Server.Addr() + "/absent?sslmode=prefer"}, "doctor").Stdout
	require.Regexp(t, `(?m)^fail  replication  .*\n {19}\S(?s:.*)^ok    slot {9}\S`, out)
}

func TestDoctorKnowsOfEndpointsCopiesAndOtherPublications(t *testing.T) {
	w := harness.New(t)
	none := []string{"OUTBOX_ENDPOINT_URL=", "OUTBOX_ENDPOINT_SECRET="}
	require.Contains(t, consult(w, none...).one(t, "warn endpoint"), "there is no endpoint")
	w.Must("run", "--drain")
	require.Contains(t, consult(w, none...).one(t, "warn endpoint"), "only collect")
	require.Contains(t, consult(w, "OUTBOX_ENVIRONMENT=staging").one(t, "fail copy"), "claim --resume")

	require.Empty(t, consult(w).starting("warn other publication"))
	w.Exec(`CREATE PUBLICATION everything FOR ALL TABLES`)
	require.Contains(t, consult(w).one(t, "warn other publication"), "everything")
}

func TestDoctorWarnsOfAPublicationOfAllTablesBeforeTheFirstStart(t *testing.T) {
	w := harness.New(t)
	w.Exec(`CREATE PUBLICATION dbz_publication FOR ALL TABLES`)
	require.Contains(t, consult(w).one(t, "warn other publication"), "dbz_publication")
}

func TestDoctorsSQLRepairsThePublication(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	faults := []string{
		`DROP PUBLICATION outbox_relay_outbox`,
		`ALTER PUBLICATION outbox_relay_outbox DROP TABLE outbox.events`,
		`ALTER PUBLICATION outbox_relay_outbox SET (publish = 'update')`,
		`DROP PUBLICATION outbox_relay_outbox; CREATE PUBLICATION outbox_relay_outbox FOR ALL TABLES`,
	}
	if w.Server.Major() >= 15 {
		faults = append(faults, `ALTER PUBLICATION outbox_relay_outbox SET TABLE outbox.events WHERE (type = 'a')`,
			`ALTER PUBLICATION outbox_relay_outbox SET TABLE outbox.events (id, type)`)
	}
	for _, fault := range faults {
		w.Exec(fault)
		cure(w, "warn publication")
	}
}

func TestDoctorFailsARoleThatIsReadOnly(t *testing.T) {
	w := harness.New(t)
	role := newLogin(w, "Relay", "SUPERUSER")
	w.Exec(`ALTER ROLE "` + role.name + `" SET default_transaction_read_only = on`)
	cure(w, "fail read only", role.env()...)
	w.Run(role.env()...)
}

func TestDoctorFailsASlotThatAnotherProgramReads(t *testing.T) {
	w := harness.New(t)
	w.Must("run", "--drain")
	awaitNoLeader(w)
	reader := w.Server.Command(t.Context(), "pg_recvlogical", "--dbname", superuserOf(w).url, "--slot", shownStatus(w).Slot, "--start",
		"--no-loop", "--file", "-", "-o", "proto_version=1", "-o", "publication_names=outbox_relay_outbox")
	require.NoError(t, reader.Start())
	w.Until(`SELECT active` + harness.Slot)
	cure(w, "fail slot")
	require.Error(t, reader.Wait())
}
