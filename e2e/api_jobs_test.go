package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// holdRepairs stops each repair before its first write. Its lock takes no transaction id, and so disturbs no other test.
func holdRepairs(w *harness.World) (release func()) {
	tx := w.Begin()
	_, err := tx.Exec(harness.Context(w.T), `LOCK outbox.checkpoint IN EXCLUSIVE MODE`)
	require.NoError(w.T, err)
	return func() { require.NoError(w.T, tx.Rollback(harness.Context(w.T))) }
}

func awaitJob(c *apiClient, id, state string) (job store.Job) {
	harness.Eventually(c.t, "the job to be "+state, func() bool {
		job = apiResult[store.Job](c, "GET /jobs/"+id, "")
		return job.State == state
	})
	return job
}

func TestAPIJobsOutliveTheirClientsAndOwnUpToAStop(t *testing.T) {
	const replay, key = "POST /endpoints/long/replay", "Idempotency-Key"
	w := harness.New(t)
	w.OnlyStored()
	r := w.AddEndpoint("long", "--retry", "none")
	leader := newAPIClient(t, w.RunAdmin())
	standby := newAPIClient(t, w.StartAdmin())
	w.InsertMany("e", 3)
	w.Quiesce()

	// The client hangs up while the job has done nothing yet.
	release := holdRepairs(w)
	ctx, hangUp := context.WithCancel(harness.Context(t))
	req, err := http.NewRequestWithContext(ctx, "POST", standby.URL+"/api/v1/endpoints/long/replay?wait=25", strings.NewReader(`{"since": "1h"}`))
	require.NoError(t, err)
	req.Header = http.Header{"Authorization": {"Bearer " + harness.AdminToken}, key: {"1"}}
	gone := make(chan error, 1)
	go func() {
		_, err := new(http.Transport).RoundTrip(req)
		gone <- err
	}()
	w.Until(`SELECT count(*) = 1 FROM outbox.jobs`)
	hangUp()
	require.ErrorIs(t, <-gone, context.Canceled)

	// Its retry, at another replica, finds that job.
	reply := leader.do(replay+"?wait=0", `{"since": "1h"}`, key, "1")
	job := harness.Decode[store.Job](t, http.StatusAccepted, reply)
	require.Equal(t, "/api/v1/jobs/"+job.ID, reply.Header.Get("Location"))
	release()
	var replayed admin.Replayed
	require.NoError(t, json.Unmarshal(awaitJob(leader, job.ID, store.JobDone).Result, &replayed))
	require.EqualValues(t, 3, replayed.Queued)
	w.Quiesce()
	require.Len(t, r.Requests(), 6)

	// A relay takes only so many jobs, and records those that its stop cuts short.
	release = holdRepairs(w)
	job = harness.Decode[store.Job](t, http.StatusAccepted, standby.do(replay+"?wait=0", `{"event": "e1"}`, key, "2"))
	for range 31 {
		require.Equal(t, http.StatusAccepted, standby.do(replay+"?wait=0", `{"event": "e2"}`).Status)
	}
	requireProblem(t, standby.do(replay+"?wait=0", `{"event": "e2"}`), http.StatusTooManyRequests)
	standby.Stop()
	release()
	require.Contains(t, standby.Log(), "a job has not finished its work")
	require.Contains(t, *awaitJob(leader, job.ID, store.JobInterrupted).Error, "make the same request again")
	require.EqualValues(t, 1, apiResult[admin.Replayed](leader, replay+"?wait=25", `{"event": "e1"}`, key, "2").Queued)
	r.AwaitArrival("e1", 3)

	// A relay that crashed leaves a job that is no longer kept fresh. A week later, the next job clears it away.
	w.Exec(`UPDATE outbox.jobs SET state = 'running', seen_at = now() - interval '1 minute' WHERE id = $1`, job.ID)
	require.Equal(t, store.JobInterrupted, apiResult[store.Job](leader, "GET /jobs/"+job.ID, "").State)
	w.Exec(`UPDATE outbox.jobs SET started_at = now() - interval '8 days', seen_at = now() - interval '8 days'`)
	leader.ok(replay+"?wait=25", `{"dead": true}`)
	require.Equal(t, 1, harness.Value[int](w, `SELECT count(*)::int FROM outbox.jobs`))
}
