package admin

import (
	"context"
	"errors"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// JobPage is one page of jobs, newest first.
type JobPage struct {
	Jobs []store.Job `json:"jobs"`
	// Next is the After of the next page, or nil on the last.
	Next *string `json:"next"`
}

// ListJobs lists the jobs that are in a state or, if that is empty, in any.
func (a *Admin) ListJobs(ctx context.Context, state string, p Paging) (page JobPage, err error) {
	const source = "j"
	after, err := p.open(source)
	if err := errors.Join(err, checkText("state", state)); err != nil {
		return page, err
	}
	mark := after[source]
	page.Jobs, err = a.jobs(ctx, store.JobQuery{State: state, BeforeAt: time.UnixMicro(mark.Micros), BeforeID: mark.ID, Limit: p.Limit + 1})
	if len(page.Jobs) > p.Limit {
		page.Jobs = page.Jobs[:p.Limit]
		last := page.Jobs[p.Limit-1]
		page.Next = cursor{source: event.Mark{Micros: last.StartedAt.UnixMicro(), ID: last.ID}}.next()
	}
	return page, err
}

// ShowJob shows a job, whichever replica runs it.
func (a *Admin) ShowJob(ctx context.Context, id string) (store.Job, error) {
	if id != "" && checkText("id", id) == nil {
		if jobs, err := a.jobs(ctx, store.JobQuery{ID: id, Limit: 1}); err != nil {
			return store.Job{}, err
		} else if len(jobs) > 0 {
			return jobs[0], nil
		}
	}
	return store.Job{}, notFound("there is no job %.140q: check its id; jobs are kept for a week", id)
}

func (a *Admin) jobs(ctx context.Context, q store.JobQuery) ([]store.Job, error) {
	if err := a.store.RequireLatest(ctx); err != nil {
		return nil, err
	}
	jobs, err := a.store.ListJobs(ctx, q)
	for i := range jobs {
		if jobs[i].State == store.JobInterrupted {
			jobs[i].Error = new(errInterrupted.Error())
		}
	}
	return jobs, err
}
