package console

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

const (
	// jobPatience is how long a browser waits for a job before it is shown the progress.
	jobPatience = 5 * time.Second
	// jobFailureShown is how long pages mention a job that did not finish.
	jobFailureShown = 15 * time.Minute
)

// job runs an operation that outlives the request, and leads to a page with its outcome, which tell puts in words.
func job[R any](v *visit, operation, endpoint, page string, do func(context.Context, admin.Progress) (R, error), tell func(R) []string) error {
	j, err := v.Jobs.Run(v.r.Context(), admin.Task{
		Operation: operation, Endpoint: endpoint,
		Do: func(ctx context.Context, p admin.Progress) (any, error) { return do(ctx, p) },
	}, jobPatience)
	if err != nil {
		return v.refused(page, err)
	}
	if j.State != store.JobDone {
		return v.done(page, "warn", "This takes a while. It goes on if you leave the page.")
	}
	var result R
	if err := json.Unmarshal(j.Result, &result); err != nil {
		return err
	}
	return v.done(page, "good", tell(result)...)
}

// jobs lists those of an endpoint, or of all, that are under way, or that lately stopped halfway with no later one for the endpoint.
func (v *visit) jobs(endpoint string) ([]store.Job, error) {
	found, err := v.Admin.ListJobs(v.r.Context(), "", admin.Paging{Limit: pageSize})
	seen := map[string]bool{}
	return slices.DeleteFunc(found.Jobs, func(j store.Job) bool {
		if j.Endpoint == nil || endpoint != "" && *j.Endpoint != endpoint {
			return true
		}
		latest := !seen[*j.Endpoint]
		seen[*j.Endpoint] = true
		ended := j.StartedAt
		if j.FinishedAt != nil {
			ended = *j.FinishedAt
		}
		halfway := j.State == store.JobInterrupted || j.State == store.JobFailed && j.Done > 0
		return j.State != store.JobRunning && (!halfway || !latest || time.Since(ended) > jobFailureShown)
	}), err
}

func deliveries(n int64) string { return english.Plural(int(n), "delivery", "deliveries") }
