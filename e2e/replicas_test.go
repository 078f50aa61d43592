package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func requireLeader(w *harness.World, r *harness.Relay) {
	w.T.Helper()
	leader := shownStatus(w).Leader
	require.NotNil(w.T, leader)
	require.Contains(w.T, leader.Name, fmt.Sprintf("(pid %d)", r.Pid()))
}

func TestStandbyTakesOverFromAKilledLeader(t *testing.T) {
	w := harness.New(t)
	leader := w.Run()
	standby := standingBy(w)
	w.Insert("k", "sent")
	w.Quiesce()
	release := w.Receiver.Hold("in-flight")
	w.Insert("k", "in-flight", "queued")
	w.Receiver.AwaitArrival("in-flight", 1)

	leader.Kill()
	w.Insert("k", "later")
	w.Receiver.AwaitArrival("in-flight", 2)
	release()
	w.Quiesce()

	require.Equal(t, []string{"sent", "in-flight", "queued", "later"}, w.Receiver.Accepted())
	require.Len(t, w.Receiver.Requests("sent"), 1)
	requireLeader(w, standby)
	require.Empty(t, shownStatus(w).PossibleGaps)
}

func TestRelaysStartedTogetherElectOneLeaderAndStandByOnOneConnectionEach(t *testing.T) {
	w := harness.New(t)
	for range 4 {
		w.Start()
	}
	w.Until(`SELECT count(*) FILTER (WHERE application_name = 'outbox-relay standby') = 3
			AND count(*) FILTER (WHERE backend_type = 'walsender') = 1
			AND count(*) FILTER (WHERE starts_with(query, 'START_REPLICATION')) = 1
		FROM pg_stat_activity WHERE datname = current_database()`)
	w.Insert("k", "a", "b")
	requireEachOnce(w, "a", "b")
}

func TestRelayWithOtherSettingsTakesOverAndNothingRepeats(t *testing.T) {
	w := harness.New(t)
	old := w.Run()
	standingBy(w)
	release := w.Receiver.Hold("in-flight")
	w.Insert("k", "in-flight", "queued")
	w.Receiver.AwaitArrival("in-flight", 1)

	moved := harness.NewReceiver(t)
	successor := w.Start("OUTBOX_ENDPOINT_URL=" + moved.URL)
	old.AwaitLog("stepping down")
	release()
	successor.AwaitLog("streaming")
	old.AwaitLog("standing by")
	w.Insert("k", "later")
	w.Quiesce()

	requireLeader(w, successor)
	require.Len(t, w.Receiver.Requests("in-flight"), 1)
	require.Equal(t, []string{"in-flight", "queued", "later"}, append(w.Receiver.Accepted(), moved.Accepted()...))
	require.Contains(t, moved.Accepted(), "later")

	// The deploy is rolled back.
	successor.Stop()
	w.Insert("k", "last")
	w.Receiver.Await("last")
}

func TestRelayThatCouldNotLeadSaysSoAndLeavesTheLeaderInPeace(t *testing.T) {
	for reason, setting := range map[string]func(*harness.World) string{
		"correct OUTBOX_TABLE":          func(*harness.World) string { return "OUTBOX_TABLE=public.missing" },
		"open a replication connection": func(w *harness.World) string { return "OUTBOX_REPLICATION_URL=" + w.Server.URL("missing") },
		"it sends nothing from a copy":  func(*harness.World) string { return "OUTBOX_ENVIRONMENT=staging" },
	} {
		t.Run(reason, func(t *testing.T) {
			w := harness.New(t)
			leader := w.Run()
			broken := w.Start(setting(w), "OUTBOX_ENDPOINT_TIMEOUT=1m")
			awaitComplaint(w, broken, reason)
			w.Insert("k", "a")
			requireEachOnce(w, "a")
			require.NotContains(t, leader.Log(), "stepping down")
			require.NotContains(t, broken.Log(), "standing by")

			broken.Stop()
			awaitNoComplaint(w)
		})
	}
}
