package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

func erase(w *harness.World, flags ...string) admin.Erased {
	w.T.Helper()
	return repairResult[admin.Erased](w, append([]string{"erase"}, flags...)...)
}

// tablesWith names the relay's tables in which some row has this text.
func tablesWith(w *harness.World, text string) (tables []string) {
	w.T.Helper()
	for _, table := range harness.Values[string](w, `SELECT tablename::text FROM pg_tables WHERE schemaname = 'outbox' ORDER BY 1`) {
		if harness.Value[bool](w, `SELECT EXISTS (SELECT FROM outbox.`+table+` t WHERE strpos(t::text, $1) > 0)`, text) {
			tables = append(tables, table)
		}
	}
	return tables
}

func TestErasedKeyLeavesNoTraceAndMayBeUsedAgain(t *testing.T) {
	w := harness.New(t)
	kill(w, "alice", "alice-dead", "alice-discarded", "alice-deleted")
	discard(w, "default", "--event", "alice-discarded")
	w.Exec(`DELETE FROM outbox.events WHERE id = 'alice-deleted'`)
	w.Insert("alice", "alice-sent")
	w.Exec(`UPDATE outbox.events SET payload = (SELECT json_agg(md5(i::text)) FROM generate_series(1, 5000) i)
		WHERE id = 'alice-sent'`) // too large to go with the others
	w.Quiesce()
	w.Must("endpoints", "pause", "default")
	w.Insert("alice", "alice-pending")
	w.Insert("bob", "bob")
	w.Settle()

	planned := erase(w, "--key", "alice", "--dry-run")
	require.Equal(t, []string{"attempts", "deliveries", "discards", "events", "parcels"}, tablesWith(w, "alice"))
	planned.DryRun = false
	require.Equal(t, admin.Erased{Events: 4, Deliveries: 3, Endpoints: []string{}, Notes: []string{}}, planned)
	require.Equal(t, planned, erase(w, "--key", "alice"))
	require.Empty(t, tablesWith(w, "alice"))
	require.Contains(t, erase(w, "--key", "alice").Notes[0], "No row has")

	w.Insert("alice", "new")
	w.Must("endpoints", "resume", "default")
	w.Quiesce()
	require.ElementsMatch(t, []string{"alice-sent", "bob", "new"}, w.Receiver.Accepted())
	requireSoundLedger(w)
}

func TestEraseWhileNoRelayRunsCancelsWhatIsInTheWAL(t *testing.T) {
	w := harness.New(t)
	sendAndStop(w, "before")
	w.Insert("k", "private-1", "kept")
	w.Exec(`INSERT INTO outbox.events (id, type, key, payload) VALUES ('private-2', 'test', 'alice', '{}'); DELETE FROM outbox.events WHERE key = 'alice'`)
	erase(w, "--event", "private-1")
	erase(w, "--key", "alice")
	w.Insert("alice", "after")

	w.Run()
	requireEachOnce(w, "before", "kept", "after")
	require.Empty(t, tablesWith(w, "private-"))
}

func TestRequestInFlightDuringAnEraseLeavesNothing(t *testing.T) {
	w := harness.New(t)
	w.Set("OUTBOX_ENDPOINT_TIMEOUT=60s", "OUTBOX_ENDPOINT_RETRY=10ms")
	release := make(chan struct{})
	w.Receiver.Answer(func(r *harness.Request, _ http.Header) int {
		if r.ID == "after" {
			return http.StatusOK
		}
		select {
		case <-release:
		case <-r.Gone:
		}
		return http.StatusInternalServerError
	})
	w.Run()
	w.Insert("alice", "alice-1", "alice-2")
	w.Settle()
	w.Insert("alice", "alice-3")

	erase(w, "--key", "alice")
	w.Settle()
	close(release)
	w.Insert("alice", "after")
	w.Receiver.Await("after")
	w.Quiesce()
	require.Equal(t, []string{"alice-1", "after"}, arrivals(w))
	require.Empty(t, tablesWith(w, "alice-"))
}

func TestErasedTenantLosesItsEndpointsAndTheirHistory(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	w.Migrate()
	w.AddEndpoint("acme-live", "--tenant", "acme")
	w.AddEndpoint("acme-paused", "--tenant", "acme")
	rival := w.AddEndpoint("rival", "--tenant", "rival")
	w.Must("endpoints", "pause", "acme-paused")
	w.Run()
	w.InsertFor("acme", "test", "gone")
	w.Exec(`INSERT INTO outbox.events (id, type, tenant, payload) SELECT 'acme' || i, 'test', 'acme', '{}' FROM generate_series(1, 1200) i`)
	w.InsertFor("rival", "test", "r1")
	w.Settle()
	w.Until(`SELECT pending = 1201 FROM outbox.status`)
	discard(w, "acme-paused", "--event", "gone")
	w.Exec(`DELETE FROM outbox.events WHERE id = 'gone'`)

	want := admin.Erased{Events: 1200, Deliveries: 1200, Endpoints: []string{"acme-live", "acme-paused"}, Notes: []string{}}
	require.Equal(t, want, erase(w, "--tenant", "acme"))
	w.InsertFor("rival", "test", "r2")
	w.Quiesce()
	require.Empty(t, tablesWith(w, "acme"))
	require.Equal(t, []string{"r1", "r2"}, rival.Accepted())
	require.Equal(t, 4, harness.Value[int](w, `SELECT count(*) FROM outbox.attempts WHERE event_id LIKE 'r_'`))
	requireSoundLedger(w)
}

func TestErasedRowsOfAnAdoptedTableRemainAndAreNeverSent(t *testing.T) {
	w := harness.New(t)
	adopt(w, `(id bigint PRIMARY KEY, type text DEFAULT 'test', payload jsonb DEFAULT '{}', aggregateid int, created_at timestamp DEFAULT timezone('UTC', now()))`)
	w.Run()
	w.Exec(`INSERT INTO legacy (id, aggregateid) VALUES (1, 7), (2, 8)`)
	w.Quiesce()

	result := erase(w, "--key", "7")
	require.EqualValues(t, 1, result.Remaining)
	require.Contains(t, result.Notes[0], "remain")
	require.Equal(t, 2, harness.Value[int](w, `SELECT count(*) FROM legacy`))
	require.Equal(t, []string{"2"}, harness.Values[string](w, `SELECT event_id FROM outbox.attempts`))
	rescan(w)
	require.Equal(t, store.Tally{Queued: 1, Erased: 1}, replay(w, "default", "--since", "1h").Tally)
	w.Quiesce()
	require.ElementsMatch(t, []string{"1", "2", "2"}, arrivals(w))
}

func TestLargeDeliveriesAreDiscardedAndErasedAFewAtATime(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("first")
	w.AddEndpoint("second")
	insertKeyed(w, "e", 7, 1)
	replay(w, "first", "--since", "1h")
	replay(w, "second", "--since", "1h")
	w.Exec(`UPDATE outbox.deliveries SET size = 25 << 20`)
	changes := func() int { return harness.Value[int](w, `SELECT revision FROM outbox.checkpoint`) }

	before := changes()
	require.EqualValues(t, 7, discard(w, "first", "--all"))
	require.Equal(t, before+3, changes())
	require.EqualValues(t, 7, erase(w, "--key", "k0").Deliveries)
	require.Equal(t, before+3+1+3, changes())
	require.Empty(t, tablesWith(w, "k0"))
}
