package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Keyed is a request that a key makes safe to repeat.
type Keyed struct {
	Key string `header:"Idempotency-Key" maxLength:"255" doc:"Any text that is unique to this request. A repeat with it gets the first answer."`
}

// JobOptions are those of each operation that runs as a job.
type JobOptions struct {
	Keyed
	Wait int `query:"wait" minimum:"0" maximum:"25" doc:"How many seconds to wait for the result before answering 202. Default: 10"`
}

// Resolve gives the wait its default. With a tag, huma would put that in the place of 0 too, after reading a body.
func (o *JobOptions) Resolve(ctx huma.Context) []error {
	if ctx.Query("wait") == "" {
		o.Wait = 10
	}
	return nil
}

func (o JobOptions) options() JobOptions { return o }

type jobOutput struct {
	Status   int
	Location string `header:"Location" doc:"The job."`
	Body     any    // the operation's result, or the job while it runs
}

// work is an operation whose input has been read.
type work[R any] func(context.Context, admin.Progress) (R, error)

// addJob serves an operation that goes on when its client has gone. plan returns the request's body, and the work.
func addJob[I interface{ options() JobOptions }, R any](s *server, r route, plan func(*I) (any, work[R], error)) {
	op := register(s, r, func(ctx context.Context, in *I) (*jobOutput, error) {
		body, do, err := plan(in)
		if err != nil {
			return nil, err
		}
		o := (*in).options()
		job, err := s.Jobs.Run(ctx, admin.Task{
			Operation: r.id, Endpoint: endpointOf(in), Key: o.Key, Request: body,
			Do: func(ctx context.Context, progress admin.Progress) (any, error) { return do(ctx, progress) },
		}, time.Duration(o.Wait)*time.Second)
		out := &jobOutput{http.StatusAccepted, root + "/jobs/" + job.ID, job}
		if job.State == store.JobDone {
			out.Status, out.Body = http.StatusOK, job.Result
		}
		return out, err
	})
	done := op.Responses["200"]
	done.Content = jsonOf[R](s)
	op.Responses["202"] = &huma.Response{Description: "It goes on as a job", Headers: done.Headers, Content: jsonOf[store.Job](s)}
}

type listJobsInput struct {
	State string `query:"state" enum:"running,done,failed,interrupted" doc:"Only those in this state."`
	Paging
}

type showJobInput struct {
	ID string `path:"id" doc:"The job's id."`
}

func (s *server) addJobs() {
	add(s, route{method: "GET", path: "/jobs", id: "list-jobs", summary: "List the last week's jobs, newest first"},
		func(ctx context.Context, in *listJobsInput) (admin.JobPage, error) {
			return s.Admin.ListJobs(ctx, in.State, admin.Paging(in.Paging))
		})
	add(s, route{method: "GET", path: "/jobs/{id}", id: "show-job", summary: "Show a job's progress or its result"},
		func(ctx context.Context, in *showJobInput) (store.Job, error) { return s.Admin.ShowJob(ctx, in.ID) })
}
