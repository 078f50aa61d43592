//go:build slow

package e2e

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// encoded moves the world to a new database with another encoding.
func encoded(w *harness.World, encoding string) *harness.World {
	name := w.Database + "_encoded"
	w.Exec(`CREATE DATABASE ` + name + ` TEMPLATE template0 ENCODING ` + encoding)
	w.T.Cleanup(func() {
		harness.Eventually(w.T, "the database to be dropped", func() bool {
			_, err := w.DB.Exec(context.Background(), `DROP DATABASE `+name+` WITH (FORCE)`)
			return err == nil
		})
	})
	return w.On(w.Server, name)
}

func TestLatin1TextArrivesAsUTF8(t *testing.T) {
	w := encoded(harness.New(t), "LATIN1")
	w.Migrate()
	const insert = `INSERT INTO outbox.events (id, type, payload, created_at) VALUES ($1, E'caf\xe9', E'["\xe9"]', '2026-01-01Z')`
	w.Exec(insert, "table")
	w.Run()
	w.Exec(insert, "stream")
	for _, id := range []string{"table", "stream"} {
		require.Equal(t, `{"type":"café","timestamp":"2026-01-01T00:00:00Z","data":["é"]}`, bodyOf(w, id))
	}
	require.Empty(t, consult(w).starting("warn encoding"))
}

func TestAnswerThatTheDatabaseCannotEncodeIsStillRecorded(t *testing.T) {
	w := encoded(harness.New(t), "LATIN1")
	w.Run("OUTBOX_ENDPOINT_RETRY=none", "OUTBOX_ENDPOINT_URL="+harness.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "over 5 €", http.StatusBadRequest)
	}))
	w.Insert("", "refused")
	w.Until(`SELECT starts_with(response, 'over 5 ') FROM outbox.attempts`)
}

func TestJobsErrorThatTheDatabaseCannotEncodeIsStillRecorded(t *testing.T) {
	w, ctx := encoded(harness.New(t), "LATIN1"), harness.Context(t)
	w.Migrate()
	st, err := store.Open(w.Server.URL(w.Database), "outbox", "jobs", 1)
	require.NoError(t, err)
	defer st.Close()
	job, _, err := st.ClaimJob(ctx, store.Job{ID: "one", Operation: "replay"})
	require.NoError(t, err)
	job.State, job.Error = store.JobFailed, new("no type 5 €")
	_, err = st.SaveJob(ctx, job)
	require.NoError(t, err)
	require.Equal(t, "no type 5 ?", harness.Value[string](w, `SELECT error FROM outbox.jobs WHERE state = 'failed'`))
}

func TestSQLASCIIDatabaseIsRefused(t *testing.T) {
	w := encoded(harness.New(t), "SQL_ASCII")
	waitsBecause(t, w.Start(), "SQL_ASCII")
	require.Contains(t, consult(w).one(t, "fail"), "SQL_ASCII")
	require.Zero(t, harness.Value[int](w, `SELECT count(*)`+harness.Slot))
}

func TestByteThatUnicodeLacksIsWarnedOfAndCanBeGotPast(t *testing.T) {
	w := encoded(harness.New(t), "WIN1252")
	require.Contains(t, consult(w).one(t, "warn encoding"), "WIN1252")
	relay := w.Run()
	w.Exec(`INSERT INTO outbox.events (id, type, payload) VALUES ('bad', 'test', E'["\x81"]'), ('good', 'test', '{}')`)
	waitsBecause(t, relay, "22P05): if that recurs")
	relay.Stop()
	awaitNoLeader(w)
	w.Exec(`DELETE FROM outbox.events WHERE id = 'bad'`)
	w.Exec(`SELECT pg_drop_replication_slot(slot_name)` + harness.Slot)
	w.Run()
	w.Receiver.Await("good")
}
