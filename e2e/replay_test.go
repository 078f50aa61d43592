package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

func TestDeadDeliveriesAreRevivedFromTheirParcelsWithAFreshSchedule(t *testing.T) {
	w := harness.New(t)
	kill(w, "k", "a", "b", "c")
	w.Exec(`DELETE FROM outbox.events`)
	require.Equal(t, store.Tally{Revived: 3}, replay(w, "default", "--dead", "--dry-run").Tally)
	require.EqualValues(t, 3, shownStatus(w).Dead)

	require.Equal(t, store.Tally{Revived: 1}, replay(w, "default", "--event", "b\n").Tally)
	w.Receiver.Await("b")
	w.Receiver.Answer(failFirst(3))
	require.Equal(t, store.Tally{Revived: 2}, replay(w, "default", "--dead").Tally)
	w.Quiesce()
	require.Equal(t, []string{"b", "a", "c"}, w.Receiver.Accepted())
	require.Equal(t, []int{1, 2, 3, 4}, harness.Values[int](w, `SELECT attempt FROM outbox.attempts WHERE event_id = 'a' ORDER BY started_at`))
	require.Equal(t, w.Receiver.Requests("a")[0].Body, w.Receiver.Requests("a")[3].Body)
	requireSoundLedger(w)
}

func TestReplayOfARangeSendsTheSameBodiesInOrderOfInsertion(t *testing.T) {
	w := harness.New(t)
	kill(w, "k0", "dead")
	const n = store.ChunkRows + 200
	insertKeyed(w, "e", n, 40)
	w.Exec(`UPDATE outbox.events SET type = type WHERE insert_order % 2 = 0`) // moves them on disk
	w.Quiesce()
	before := len(arrivals(w))

	require.Equal(t, store.Tally{Queued: n, Revived: 1}, replay(w, "default", "--since", "1h", "--dry-run").Tally)
	require.Zero(t, shownStatus(w).Pending)
	require.Equal(t, store.Tally{Queued: n, Revived: 1}, replay(w, "default", "--since", "1h").Tally)
	w.Quiesce()
	requireKeyOrder(w, arrivals(w)[before:])
	require.Equal(t, w.Receiver.Requests("e9")[0].Body, w.Receiver.Requests("e9")[1].Body)
	require.Equal(t, []int{1, 2}, harness.Values[int](w, `SELECT attempt FROM outbox.attempts WHERE event_id = 'e9' ORDER BY started_at`))
	require.Zero(t, shownStatus(w).Dead)
	requireSoundLedger(w)
}

func TestReplayToAnEndpointThatIsDownKeepsKeyOrder(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.Migrate()
	insertKeyed(w, "old", 30, 1)
	r := w.AddEndpoint("late", "--retry", "1h")
	r.AnswerStatus(http.StatusInternalServerError)
	relay := w.Run()
	w.InsertMany("new", 25)
	relay.AwaitLog("endpoint is down")
	w.Settle()

	require.Equal(t, store.Tally{Queued: 30, Pending: 25}, replay(w, "late", "--since", "1h").Tally)
	probes := len(r.Requests())
	harness.Eventually(t, "another probe", func() bool { return len(r.Requests()) > probes })
	r.AnswerStatus(http.StatusOK)
	r.Await("old1", "old29", "old30")
	w.Exec(`UPDATE outbox.deliveries SET next_attempt_at = now()`)
	r.AwaitCount(55)
	requireKeyOrder(w, r.Accepted())
}

func TestProbesDoNotWaitForAReplayToJoinItsKeysOrder(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.Migrate()
	insertKeyed(w, "old", 600, 1)
	r := w.AddEndpoint("late", "--retry", "1h", "--timeout", "60s")
	r.AnswerStatus(http.StatusInternalServerError)
	relay := w.Run()
	w.InsertMany("new", 20)
	relay.AwaitLog("endpoint is down")

	// Nothing is fetched while a probe is in flight.
	var probes atomic.Int32
	next := make(chan struct{}, 1)
	r.Answer(func(req *harness.Request, _ http.Header) int {
		probes.Add(1)
		select {
		case <-next:
		case <-req.Gone:
		}
		return http.StatusInternalServerError
	})
	harness.Eventually(t, "a probe", func() bool { return probes.Load() == 1 })
	replay(w, "late", "--since", "1h")
	for n := range int32(3) {
		next <- struct{}{}
		harness.Eventually(t, "the next probe", func() bool { return probes.Load() == n+2 })
	}
	w.Until(`SELECT count(*) > 0 FROM outbox.deliveries WHERE seq IS NOT NULL`)
	require.Greater(t, harness.Value[int](w, `SELECT count(*) FROM outbox.deliveries WHERE event_id LIKE 'old%' AND seq IS NULL`), 100)
}

func TestReplayGoesThroughTheRouteAndNeverCrossesTenants(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.Migrate()
	w.InsertFor("acme", "order.paid", "wanted")
	w.InsertFor("acme", "user.created", "other-type")
	w.InsertFor("rival", "order.paid", "other-tenant")
	w.InsertFor("", "order.paid", "no-tenant")
	r := w.AddEndpoint("acme", "--tenant", "acme", "--types", "order.*")
	w.Run()

	require.Contains(t, w.Command(nil, "replay", "--endpoint=acme", "--event=other-tenant").Stderr, "there is no event")
	require.Contains(t, w.Command(nil, "replay", "--endpoint=acme", "--event=other-type").Stderr, "leave event")
	result := replay(w, "acme", "--since", "1h")
	require.Equal(t, store.Tally{Queued: 1}, result.Tally)
	require.EqualValues(t, 1, result.Unmatched)
	w.Quiesce()
	require.Equal(t, []string{"wanted"}, r.Accepted())
}

func TestReplayToAPausedEndpointWaitsAndCanBeRunAgain(t *testing.T) {
	w := harness.New(t)
	w.Run("OUTBOX_RETENTION=forever")
	w.Exec(`INSERT INTO outbox.events (id, type, payload, created_at) SELECT 'day' || i, 'test', '{}',
		format('2026-03-0%s 00:00Z', i)::timestamptz FROM generate_series(1, 4) i`)
	w.Quiesce()
	w.Must("endpoints", "pause", "default")

	first := replay(w, "default", "--since", "2026-03-02", "--until", "2026-03-04T01:00:00+01:00")
	require.Equal(t, store.Tally{Queued: 2}, first.Tally)
	require.Contains(t, first.Notes[len(first.Notes)-1], "is paused")
	require.Equal(t, store.Tally{Queued: 1, Pending: 2}, replay(w, "default", "--since", "2026-03-02").Tally)
	require.Len(t, arrivals(w), 4)
	w.Must("endpoints", "resume", "default")
	w.Quiesce()
	require.ElementsMatch(t, []string{"day2", "day3", "day4"}, arrivals(w)[4:])
}

func TestReplayUndoesADiscardAndKeepsDeliverAt(t *testing.T) {
	w := harness.New(t)
	w.Run()
	at := time.Now().Add(time.Hour).Truncate(time.Second)
	w.Exec(`INSERT INTO outbox.events (id, type, payload, deliver_at) VALUES ('later', 'test', '{}', $1)`, at)
	w.Settle()
	require.EqualValues(t, 1, discard(w, "default", "--event", "later"))
	require.Equal(t, store.Tally{Queued: 1}, replay(w, "default", "--event", "later").Tally)
	require.True(t, at.Equal(harness.Value[time.Time](w, `SELECT next_attempt_at FROM outbox.deliveries`)))
	require.Zero(t, harness.Value[int](w, `SELECT count(*) FROM outbox.discards`))
}

func TestReplayReadsAnAdoptedTable(t *testing.T) {
	const id = "0198c1f0-0000-7000-8000-00000000000a"
	w := harness.New(t)
	adopt(w, `(id uuid PRIMARY KEY, type text DEFAULT 'test', payload text)`)
	w.Run()
	w.Exec(`INSERT INTO legacy (id, payload) VALUES ($1, 'not JSON')`, id)
	w.Until(`SELECT dead = 1 FROM outbox.status`)
	w.Set("OUTBOX_TABLE=") // the checkpoint knows

	require.Equal(t, store.Tally{Dead: 1}, replay(w, "default", "--dead").Tally)
	require.Contains(t, w.Command(nil, "replay", "--endpoint=default", "--event=no-uuid").Stderr, "there is no event")
	require.Contains(t, replay(w, "default", "--since", "1h").Notes[0], "map created_at")
	w.Exec(`UPDATE legacy SET payload = '{"mended": true}'`)
	require.Equal(t, store.Tally{Revived: 1}, replay(w, "default", "--event", id).Tally)
	require.Contains(t, bodyOf(w, id), "mended")
}

func TestDeliveryThatDiedOfItsFilterGoesThroughThePresentOne(t *testing.T) {
	w := harness.New(t)
	w.Set("OUTBOX_ENDPOINT_FILTER=payload.totl > 10")
	relay := w.Run()
	w.Exec(`INSERT INTO outbox.events (id, type, payload) VALUES ('large', 'test', '{"total": 20}'), ('small', 'test', '{"total": 5}'), ('none', 'test', '{}')`)
	w.Until(`SELECT dead = 3 FROM outbox.status`)
	require.Equal(t, store.Tally{Dead: 3}, replay(w, "default", "--dead").Tally)
	require.Equal(t, store.Tally{Dead: 3}, replay(w, "default", "--since", "1h").Tally)

	relay.Stop()
	w.Run("OUTBOX_ENDPOINT_FILTER=payload.total > 10")
	result := replay(w, "default", "--dead")
	require.Equal(t, store.Tally{Revived: 1, Dead: 1}, result.Tally)
	require.EqualValues(t, 1, result.Unmatched)
	requireEachOnce(w, "large")
	require.Equal(t, []string{"none"}, harness.Values[string](w, `SELECT event_id FROM outbox.deliveries`))
	requireSoundLedger(w)
}

func TestReplayAndCatchUpPastRetentionSaySo(t *testing.T) {
	w := harness.New(t)
	r, relay := shop(w)
	require.Empty(t, replay(w, "shop", "--since", "6d").Notes)
	require.Contains(t, replay(w, "shop", "--since", "8d").Notes[0], "past retention")

	goAway(w, r, func() { w.Insert("k", "killed") })
	relay.Stop()
	w.Run("OUTBOX_RETENTION=1s") // which the commands are not told
	w.Insert("k", "pruned")
	w.Until(`NOT EXISTS (SELECT FROM outbox.events WHERE id = 'pruned')`)
	require.Contains(t, w.Must("endpoints", "resume", "shop"), "past retention")
	require.Contains(t, replay(w, "shop", "--since", "1h").Notes[0], "past retention")
	r.Await("killed")
}
