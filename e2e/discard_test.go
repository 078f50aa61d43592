package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestDiscardingAKeysHeadFreesTheRestAndAHealDoesNotBringItBack(t *testing.T) {
	w := harness.New(t)
	w.Set("OUTBOX_ENDPOINT_RETRY=1h")
	w.Receiver.Answer(refuse("a"))
	w.Run()
	w.Insert("k", "a", "b", "c", "d")
	w.Until(`SELECT pending = 4 FROM outbox.status`)

	require.EqualValues(t, 1, discard(w, "default", "--event", "c"))
	require.EqualValues(t, 1, discard(w, "default", "--event", "a"))
	require.Zero(t, discard(w, "default", "--event", "a"))
	w.Quiesce()
	rescan(w)
	w.Insert("k", "e")
	w.Quiesce()
	require.Equal(t, []string{"a", "b", "d", "e"}, arrivals(w))
	requireSoundLedger(w)
}

func TestDiscardOfTheDeadLeavesPendingDeliveriesAndOtherEndpoints(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	w.Migrate()
	other := w.AddEndpoint("other")
	w.Must("endpoints", "pause", "other")
	kill(w, "k", "a", "b")
	w.Must("endpoints", "pause", "default")
	w.Insert("k", "c")
	w.Settle()

	require.EqualValues(t, 3, discard(w, "default", "--all", "--dry-run"))
	require.EqualValues(t, 2, discard(w, "default", "--dead"))
	w.Must("endpoints", "resume", "default")
	w.Must("endpoints", "resume", "other")
	w.Quiesce()
	require.Equal(t, []string{"c"}, w.Receiver.Accepted())
	require.Equal(t, []string{"a", "b", "c"}, other.Accepted())
	requireSoundLedger(w)
}

func TestDiscardCancelsWhatTheLeaderHasFetched(t *testing.T) {
	w := harness.New(t)
	w.Set("OUTBOX_ENDPOINT_TIMEOUT=60s")
	w.Run()
	w.Must("endpoints", "pause", "default")
	w.Insert("k", "a", "b", "c")
	w.Settle()
	release := w.Receiver.Hold("a")
	w.Must("endpoints", "resume", "default")
	w.Receiver.AwaitArrival("a", 1)

	require.EqualValues(t, 3, discard(w, "default", "--all"))
	w.Insert("k", "d")
	w.Settle()
	require.Equal(t, []string{"a"}, arrivals(w), "the key's request is still in flight")
	release()
	w.Receiver.Await("d")
	w.Quiesce()
	require.Equal(t, []string{"a", "d"}, arrivals(w))
	requireSoundLedger(w)
}

func TestDiscardOfAllEndsWhileMoreAreParked(t *testing.T) {
	w := harness.New(t)
	w.Run()
	w.Must("endpoints", "pause", "default")
	insertKeyed(w, "old", 3500, 10)
	w.Settle()
	// Each chunk brings in more events than it discards.
	w.Exec(`CREATE FUNCTION more() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO outbox.events (type, key, payload) SELECT 'test', 'k' || i % 10, '{}' FROM generate_series(1, 1100) i; RETURN NULL; END $$;
		CREATE TRIGGER more AFTER INSERT ON outbox.discards EXECUTE FUNCTION more()`)

	require.EqualValues(t, 3500, discard(w, "default", "--all"))
	w.Settle()
	require.EqualValues(t, 4*1100, shownStatus(w).Pending)
	requireSoundLedger(w)
}
