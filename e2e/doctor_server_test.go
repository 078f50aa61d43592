//go:build slow

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

// asHosted has the relay and the commands run as providers allow: no superuser, and blind to other roles' activity.
func asHosted(w *harness.World) *harness.World {
	role := newLogin(w, "Relay", "REPLICATION")
	w.Exec(`GRANT CREATE ON DATABASE ` + w.Database + ` TO "` + role.name + `"`)
	w.Set(role.env()...)
	return w
}

func bounce(w *harness.World) {
	require.NoError(w.T, w.Server.Stop(harness.Context(w.T), pgtemp.Fast))
	require.NoError(w.T, w.Server.Restart(harness.Context(w.T)))
}

func TestServerWithoutLogicalReplicationIsPutRightByTheAdvice(t *testing.T) {
	w := asHosted(harness.NewAlone(t, map[string]string{"wal_level": "replica", "max_replication_slots": "1", "max_wal_senders": "0"}))
	w.Exec(`SELECT pg_create_physical_replication_slot('taken')`)
	relay := w.Start()
	reason := waitsBecause(t, relay, "wal_level")
	for _, provider := range []string{"rds.logical_replication", "cloudsql.logical_decoding", "Azure", "Neon"} {
		require.Contains(t, reason, provider)
	}
	// The application can write meanwhile.
	w.Insert("", "early")

	all := consult(w)
	all.one(t, "fail replication")
	require.Equal(t, "fail server: "+reason, all.one(t, "fail server"))
	for _, fault := range []string{"fail server", "fail slot", "fail wal senders"} {
		followAdvice(w, all.one(t, fault))
	}
	bounce(w)
	w.Receiver.Await("early")
	require.Empty(t, consult(w).starting("fail"))
}

func TestDoctorWarnsOfWALHazardsUntilNoneIsLeft(t *testing.T) {
	w := asHosted(harness.NewAlone(t, nil))
	w.Must("run", "--drain")
	awaitNoLeader(w)
	cure(w, "warn wal limit")
	require.Contains(t, w.Must("status"), "the slot is lost after another")

	alterSystem(w, "max_slot_wal_keep_size", "1MB")
	for range 2 {
		w.Exec(`SELECT txid_current(); COMMIT; SELECT pg_switch_wal()`)
	}
	require.Contains(t, consult(w).one(t, "warn wal limit"), "is close to")
	w.Exec(`CHECKPOINT`)
	require.Contains(t, consult(w).one(t, "warn slot"), "invalidated")
	require.Equal(t, "lost", shownStatus(w).SlotState)
	alterSystem(w, "max_slot_wal_keep_size", "1GB")

	w.Run()
	w.Exec(`SELECT pg_create_logical_replication_slot('outbox_relay_forgotten', 'pgoutput')`)
	cure(w, "warn idle slot")
	if w.Server.Major() >= 18 {
		alterSystem(w, "idle_replication_slot_timeout", "1d")
		cure(w, "warn slot timeout")
	}
	cure(w, "warn durability")
	harness.Eventually(t, "a clean bill of health", func() bool {
		all := consult(w)
		return len(all.starting("ok")) == len(all)
	})
}

func TestDoctorSeesOtherRolesOpenTransactions(t *testing.T) {
	w := asHosted(harness.NewAlone(t, map[string]string{"max_prepared_transactions": "1"}))
	w.Exec(`BEGIN; SELECT txid_current(); PREPARE TRANSACTION 'it''s forgotten'`)
	_, err := w.Begin().Exec(t.Context(), `SELECT txid_current()`)
	require.NoError(t, err)

	all := consult(w)
	followAdvice(w, all.one(t, "warn open transaction: transaction"))
	followAdvice(w, all.one(t, "warn open transaction: pid"))
	w.Run()
	require.Empty(t, consult(w).starting("warn open transaction"))
}

func TestDoctorKnowsOfStandbys(t *testing.T) {
	w := asHosted(harness.NewAlone(t, nil))
	w.Migrate()
	w.Exec(`SELECT pg_create_physical_replication_slot('second', true)`)
	standby, err := w.Server.Standby(harness.Context(t), pgtemp.Options{Settings: map[string]string{"primary_slot_name": "second", "cluster_name": "second"}})
	require.NoError(t, err)
	defer standby.Close()
	w.Until(`SELECT active FROM pg_replication_slots`)
	require.Contains(t, consult(w, "OUTBOX_DATABASE_URL="+standby.URL("postgres")).one(t, "fail"), "is a standby")

	consult(w).one(t, "warn failover")
	if w.Server.Major() >= 17 {
		cure(w, "warn failover")
	}
	alterSystem(w, "synchronous_standby_names", "*")
	require.Contains(t, consult(w).one(t, "fail"), "would make the relay a synchronous standby")
	alterSystem(w, "synchronous_standby_names", "ANY 1 (Second, third)")
	require.Empty(t, consult(w).starting("fail"))
	w.Run()

	require.NoError(t, standby.Close())
	w.Until(`SELECT NOT active FROM pg_replication_slots WHERE slot_name = 'second'`)
	w.Until(`SELECT count(*) = 0 FROM pg_stat_replication WHERE application_name = 'second'`)
	cure(w, "fail synchronous standby")
	w.Insert("", "sent")
	if w.Server.Major() >= 17 {
		cure(w, "fail failover")
	}
	w.Receiver.Await("sent")
}
