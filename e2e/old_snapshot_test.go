package e2e

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// A long dump or report keeps every version of the checkpoint, and a busy relay makes forty a second.
func TestCommitDoesNotReadTheCheckpointsThatAnOldSnapshotKeeps(t *testing.T) {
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
	require.Less(t, read/commits, harness.Value[int](w, `SELECT pg_relation_size('outbox.checkpoint') / 8192`))
}
