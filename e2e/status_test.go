package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestStatusBeforeTheFirstStart(t *testing.T) {
	w := harness.New(t)
	out := w.Command(nil, "status")
	require.Equal(t, 1, out.Status)
	require.Contains(t, out.Stderr, "no relay in schema outbox")
	require.Equal(t, 2, w.Command([]string{"OUTBOX_DATABASE_URL="}, "status").Status)

	w.Migrate()
	require.JSONEq(t, `{"leader": null, "waiting": null, "healing": false, "slot": "", "slot_state": "missing", "lag_bytes": null,
		"wal_held_bytes": null, "safe_wal_bytes": null, "pending": 0, "dead": 0, "oldest_due_at": null, "unrouted": 0,
		"endpoints": {"active": 0, "paused": 0, "disabled": 0, "failing": 0, "with_problem": 0, "problems": []}, "possible_gaps": []}`, w.Must("status", "--json"))
	require.Regexp(t, `^Leader +none\nSlot +none yet.*\nLag +unknown\nWAL held +none\nPending +0\nDead +0\nUnrouted +0\nEndpoints +0 active.*\n$`, w.Must("status"))
}

func TestStatusShowsTheLeaderTheWorkAndTheLag(t *testing.T) {
	w := harness.New(t)
	w.Receiver.AnswerStatus(http.StatusBadGateway)
	relay := w.Run("OUTBOX_ENDPOINT_RETRY=none")
	w.Insert("", "dead")
	w.Exec(`INSERT INTO outbox.events (type, payload, deliver_at) SELECT 'test', '{}', now() + '1 hour' FROM generate_series(1, 2)`)
	w.Until(`SELECT pending = 2 AND dead = 1 FROM outbox.status`)
	require.Regexp(t, fmt.Sprintf(`^Leader +.* \(pid %d\), since 20.*Z\nSlot +outbox_relay_outbox_\d+ \(reserved\)\n`+
		`Lag +[\d.]+ \w*B\nWAL held +[\d.]+ \w*B\nPending +2\nDead +1\nUnrouted +0\nEndpoints +1 active \(0 failing\), 0 paused, 0 disabled\n$`, relay.Pid()), w.Must("status"))

	relay.Stop()
	w.Exec(`UPDATE outbox.deliveries SET next_attempt_at = '2026-01-01 00:00Z' WHERE state = 'pending'`)
	w.InsertMany("unread", 1000)
	status := shownStatus(w)
	require.Nil(t, status.Leader)
	require.Greater(t, *status.LagBytes, int64(100_000))
	require.GreaterOrEqual(t, *status.WALHeldBytes, *status.LagBytes)
	require.Contains(t, w.Must("status"), "2; the oldest has been due since 2026-01-01T00:00:00Z")
}

func TestStatusShowsWhatTheRelayWaitsForUntilItIsOver(t *testing.T) {
	w := harness.New(t)
	relay := w.Start("OUTBOX_TABLE=legacy")
	reason := waitsBecause(t, relay, "does not exist")
	w.Until(`SELECT waiting <> '' FROM outbox.leadership`)
	require.Equal(t, reason, shownStatus(w).Waiting.Reason)
	require.Regexp(t, fmt.Sprintf(`Waiting +table .* does not exist.*\n +reported by .* \(pid %d\) at `, relay.Pid()), w.Must("status"))
	require.Contains(t, consult(w).one(t, "warn relay"), reason)

	adopt(w, plainOutbox)
	relay.AwaitLog(`"streaming"`)
	require.Empty(t, consult(w).starting("warn relay"))
	require.Nil(t, shownStatus(w).Waiting)
}

func TestUninstallRemovesSlotAndPublicationAndALaterStartLosesNothing(t *testing.T) {
	w := harness.New(t)
	const objects = `SELECT (SELECT count(*)` + harness.Slot + `) + (SELECT count(*) FROM pg_publication)`
	relay := w.Run()
	w.Insert("", "before")
	w.Quiesce()
	out := w.Command(nil, "uninstall")
	require.Equal(t, 1, out.Status)
	require.Contains(t, out.Stderr, "stop every relay")
	relay.Stop()
	require.Contains(t, w.Command([]string{"OUTBOX_SCHEMA=other"}, "uninstall").Stdout, "Nothing to remove")
	require.Equal(t, 2, harness.Value[int](w, objects))

	awaitNoLeader(w)
	require.JSONEq(t, fmt.Sprintf(`{"slot": %q, "publication": "outbox_relay_outbox"}`, shownStatus(w).Slot), w.Must("uninstall", "--json"))
	require.Zero(t, harness.Value[int](w, objects))
	require.Equal(t, "missing", shownStatus(w).SlotState)

	w.Insert("", "after")
	w.Must("run", "--drain")
	require.Equal(t, []string{"before", "after"}, w.Receiver.Accepted())
	require.Len(t, w.Receiver.Requests(), 2)
	require.Regexp(t, `Possible gap +20.*Z: the replication slot was dropped; healed, with 1 recovered`, w.Must("status"))

	awaitNoLeader(w)
	followAdvice(w, w.Must("uninstall"))
	require.Nil(t, harness.Value[*string](w, `SELECT to_regnamespace('outbox')::text`))
}

func awaitNoLeader(w *harness.World) {
	w.Until(`SELECT count(*) = 0 FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'walsender'`)
}

func TestUninstallFreesTheSlotAfterTheSchemaIsGoneAndWithoutOwningThePublication(t *testing.T) {
	w := harness.New(t)
	role := newLogin(w, "Relay", "REPLICATION")
	owner := installFor(w, "--grant-relay", role.name)
	w.Run(role.env()...).Stop()
	awaitNoLeader(w)
	w.Exec(`DROP SCHEMA outbox CASCADE`)
	require.Contains(t, w.Command(owner.env(), "uninstall").Stderr, "as the relay's role")

	out := w.Command(role.env(), "uninstall")
	require.Equal(t, 1, out.Status)
	require.Zero(t, harness.Value[int](w, `SELECT count(*)`+harness.Slot))
	followAdvice(w, out.Stderr)
	require.Zero(t, harness.Value[int](w, `SELECT count(*) FROM pg_publication`))
}
