package e2e

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// A long dump or report keeps every version of the checkpoint, and a busy relay makes ten to forty a second.
func TestCommitsAndReportsDoNotReadTheCheckpointsThatAnOldSnapshotKeeps(t *testing.T) {
	const versions, commits = 3000, 50
	w, ctx := harness.New(t), harness.Context(t)
	w.Migrate()
	st, err := store.Open(w.Server.URL(w.Database), "outbox", "ledger", 1)
	require.NoError(t, err)
	defer st.Close()
	dump, leader := w.Begin(), store.Candidate{Name: "test"}
	_, err = dump.Exec(ctx, `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ`)
	require.NoError(t, err)
	require.NoError(t, dump.QueryRow(ctx, `SELECT pg_backend_pid() FROM pg_advisory_xact_lock($1)`, st.LeaderLock()).Scan(&leader.PID))
	ledger, _, err := st.Lead(ctx, leader)
	require.NoError(t, err)
	_, err = st.Pool().Exec(ctx, `DO $$ DECLARE at tid := (SELECT ctid FROM outbox.checkpoint); BEGIN
		FOR i IN 1..`+strconv.Itoa(versions)+` LOOP UPDATE outbox.checkpoint SET serial = i WHERE ctid = at RETURNING ctid INTO at; END LOOP; END $$`)
	require.NoError(t, err)

	// A backend reports its counts when it exits.
	pagesRead := func(updates int) int {
		st.Pool().Reset()
		w.Until(`SELECT pg_stat_get_tuples_updated('outbox.checkpoint'::regclass) = $1`, updates)
		return harness.Value[int](w, `SELECT pg_stat_get_blocks_fetched('outbox.checkpoint'::regclass)`)
	}
	before := pagesRead(1 + versions)
	for i := range commits {
		require.NoError(t, ledger.Commit(ctx, 0, func(int64, *store.Revisions) *store.Batch {
			return &store.Batch{Position: event.Position{LSN: 1, Ordinal: int64(i + 1)}}
		}))
	}
	read := pagesRead(1+versions+commits) - before

	require.Equal(t, commits, harness.Value[int](w, `SELECT ordinal FROM outbox.checkpoint`))
	pages := harness.Value[int](w, `SELECT pg_relation_size('outbox.checkpoint') / 8192`)
	require.Less(t, read/commits, pages)

	updates := 1 + versions + commits
	for name, report := range map[string]func() error{
		"status":       func() error { _, err := st.Status(ctx); return err },
		"rough status": func() error { _, err := st.RoughStatus(ctx, 10); return err },
		"census":       func() error { _, err := st.Census(ctx, 10); return err },
		"reading":      func() error { _, err := st.Reading(ctx); return err },
	} {
		before = pagesRead(updates)
		for range 10 {
			require.NoError(t, report())
		}
		// An update shows when the counts have arrived.
		require.NoError(t, ledger.Commit(ctx, 0, func(int64, *store.Revisions) *store.Batch {
			return &store.Batch{Position: event.Position{LSN: 2, Ordinal: int64(updates)}}
		}))
		updates++
		assert.Less(t, (pagesRead(updates)-before)/10, pages/2, name)
	}
}
