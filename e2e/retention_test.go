package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

const historyIDs = `SELECT id FROM outbox.events UNION SELECT event_id FROM outbox.attempts UNION SELECT event_id FROM outbox.discards`

// awaitPruned waits until nothing is left of these events but their deliveries.
func awaitPruned(w *harness.World, ids ...string) {
	w.T.Helper()
	w.Until(`NOT EXISTS (SELECT FROM (`+historyIDs+`) h WHERE id = ANY ($1))`, ids)
}

// outlastRetention sends an event and waits until it is pruned, so that what is older and still there is being kept.
func outlastRetention(w *harness.World, id string) {
	w.T.Helper()
	w.Insert("", id)
	w.Settle()
	awaitPruned(w, id)
}

func refuseOnly(w *harness.World, id string) {
	w.Receiver.Answer(func(r *harness.Request, _ http.Header) int {
		if r.ID == id {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	})
}

func TestWeekOldHistoryIsPrunedByDefaultUnderAnOldSnapshot(t *testing.T) {
	w := harness.NewAlone(t, nil)
	w.Migrate()
	// More than one read of each, all at one instant, behind more than one read of rows that are kept.
	w.Exec(`
		INSERT INTO outbox.events (id, type, payload, created_at) SELECT 'old' || i, 'test', '{}', now() - interval '8 days' FROM generate_series(1, 10500) i;
		INSERT INTO outbox.events (id, type, payload, created_at) VALUES ('recent', 'test', '{}', now() - interval '6 days');
		INSERT INTO outbox.attempts SELECT created_at, 1, 1, 200, id, 'default' FROM outbox.events;
		INSERT INTO outbox.attempts SELECT now() - interval '9 days' + i * interval '1 ms', i, 1, 500, 'recent', 'default' FROM generate_series(1, 10500) i;
		INSERT INTO outbox.discards VALUES (now() - interval '8 days', 'old1', 'x'), (now() - interval '8 days', 'recent', 'x');
		INSERT INTO outbox.erasures (revision, erased_at, digest) VALUES (-1, now() - interval '8 days', 'old'), (-2, now(), 'new')`)
	snapshot, err := w.DB.BeginTx(harness.Context(t), pgx.TxOptions{IsoLevel: pgx.RepeatableRead})
	require.NoError(t, err)
	defer func() { require.NoError(t, snapshot.Rollback(harness.Context(t))) }()
	_, err = snapshot.Exec(harness.Context(t), `SELECT 1`)
	require.NoError(t, err)

	w.Run()
	w.Until(`ARRAY(` + historyIDs + `) = '{recent}' AND ARRAY(SELECT digest FROM outbox.erasures) = '{new}'`)
	require.Equal(t, 10501, harness.Value[int](w, `SELECT count(*) FROM outbox.attempts`), "an event keeps its attempts")
	require.Equal(t, 1, harness.Value[int](w, `SELECT count(*) FROM outbox.discards`))
	require.Empty(t, w.Receiver.Requests())
}

func TestRowsOfOneInstantAreReadAFewAtATime(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	w.Exec(`INSERT INTO outbox.attempts SELECT now() - interval '8 days', 1, 1, 200, 'e' || i, 'default' FROM generate_series(1, 25) i`)
	s, err := store.Open(w.DB.Config().ConnString(), "outbox", "test", 1)
	require.NoError(t, err)
	defer s.Close()

	var after store.Place
	for _, want := range []int{10, 10, 5} {
		rows, err := (&store.Ledger{Store: s}).Aged(t.Context(), store.AgingAttempts, after, time.Now(), 10)
		require.NoError(t, err)
		require.Len(t, rows, want)
		after = rows[want-1].Place
	}
}

func TestPendingWorkKeepsItsHistoryUntilItIsDone(t *testing.T) {
	w := harness.New(t)
	refuseOnly(w, "pending")
	w.Run("OUTBOX_RETENTION=1s", "OUTBOX_ENDPOINT_RETRY=1h")
	w.Insert("", "pending")
	w.Until(`SELECT attempts = 1 FROM outbox.deliveries`)
	outlastRetention(w, "later")
	require.Equal(t, 1, harness.Value[int](w, `SELECT count(*) FROM outbox.events JOIN outbox.attempts ON event_id = id`))

	w.Receiver.AnswerStatus(http.StatusOK)
	w.Exec(`UPDATE outbox.deliveries SET next_attempt_at = now()`)
	w.Exec(`INSERT INTO outbox.events (id, type, payload, created_at) VALUES ('backdated', 'test', '{}', '2001-01-01')`)
	w.Receiver.Await("pending", "backdated")
	w.Quiesce()
	awaitPruned(w, "pending", "backdated")
}

func TestDeadDeliveriesOutliveHistoryUnlessTheyHaveARetention(t *testing.T) {
	w := harness.New(t)
	refuseOnly(w, "dead")
	w.Set("OUTBOX_ENDPOINT_RETRY=github")
	r := w.Run("OUTBOX_RETENTION=1s")
	w.Insert("", "dead")
	w.Settle()
	awaitPruned(w, "dead")
	require.Equal(t, 1, harness.Value[int](w, `SELECT dead FROM outbox.status`))
	r.Stop()

	w.Run("OUTBOX_RETENTION=forever", "OUTBOX_DEAD_RETENTION=1s")
	w.Exec(`INSERT INTO outbox.events (id, type, payload, created_at, deliver_at) VALUES
		('ancient', 'test', '{}', '2001-01-01', NULL), ('scheduled', 'test', '{}', '2001-01-01', '9000-01-01')`)
	w.Settle()
	w.Until(`SELECT dead = 0 FROM outbox.status`)
	require.Equal(t, []string{"dead"}, harness.Values[string](w, `SELECT event_id FROM outbox.discards`))
	require.Equal(t, 1, harness.Value[int](w, `SELECT count(*) FROM outbox.parcels`))
	require.Equal(t, 2, harness.Value[int](w, `SELECT count(*) FROM outbox.events`))
}

func TestRetentionOutlastsItsOwnErrors(t *testing.T) {
	w := harness.New(t)
	r := w.Run("OUTBOX_RETENTION=1s")
	w.Exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no deletes''; END';
		CREATE TRIGGER refuse BEFORE DELETE ON outbox.events EXECUTE FUNCTION refuse()`)
	epoch := harness.Value[int](w, `SELECT epoch FROM outbox.checkpoint`)
	w.Insert("", "first")
	r.AwaitLog("could not remove old history")
	w.Insert("", "second")
	w.Receiver.Await("second")
	w.Exec(`DROP TRIGGER refuse ON outbox.events`)
	awaitPruned(w, "first", "second")
	require.Equal(t, epoch, harness.Value[int](w, `SELECT epoch FROM outbox.checkpoint`))
}

func TestPrunedHistoryBringsNoAdoptedRowBack(t *testing.T) {
	w := harness.New(t)
	adopt(w, `(id text PRIMARY KEY, type text DEFAULT 'test', payload jsonb DEFAULT '{}', created_at timestamptz DEFAULT now())`)
	w.Set("OUTBOX_ENVIRONMENT=production")
	r := w.Run("OUTBOX_RETENTION=1s")
	w.Exec(`INSERT INTO legacy (id) VALUES ('updated'); INSERT INTO legacy (id, created_at) VALUES ('undated', NULL)`)
	w.Settle()
	awaitPruned(w, "updated", "undated")
	w.Exec(`UPDATE legacy SET type = 'changed' WHERE id = 'updated'`)
	r.Stop()
	r = w.Run()
	harness.Eventually(t, "the horizon to pass the update", func() bool {
		w.Exec(`INSERT INTO outbox.events (type, payload) VALUES ('test', '{}')`)
		w.Settle()
		return harness.Value[bool](w, `SELECT adopted_horizon > l.xmin::text::bigint FROM outbox.checkpoint, legacy l WHERE id = 'updated'`)
	})
	rescan(w)
	require.Len(t, w.Receiver.Requests("updated", "undated"), 2)
	require.Equal(t, 1, harness.Value[int](w, `WITH gone AS (DELETE FROM legacy WHERE id = 'undated' RETURNING 1) SELECT count(*) FROM gone`))
	r.Stop()

	w.Exec(`INSERT INTO legacy (id) VALUES ('unread')`)
	restoreDump(dumpOf(w, "--clean"), w)
	w.Must("claim", "--resume")
	w.Exec(`INSERT INTO legacy (id, created_at) VALUES ('backdated', '2001-01-01')`)
	w.Run()
	w.Receiver.Await("unread", "backdated")
	rescan(w)
	require.Len(t, w.Receiver.Requests("updated", "unread", "backdated"), 3)
}
