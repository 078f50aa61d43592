package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

const (
	// Each job at work holds connections, and chunks of payloads in the relay's memory.
	jobsAtWork   = 2
	jobsAccepted = 32
	jobPoll      = 250 * time.Millisecond
)

// Task is an operation that may take longer than a client will wait.
type Task struct {
	Operation string
	Endpoint  string // may be empty
	// Key, if it is set, makes a repeated task join the first. Request is what must then be the same.
	Key     string
	Request any
	// Do returns what is to be recorded as JSON. It must be safe to run again after an interruption.
	Do func(context.Context, Progress) (any, error)
}

// Jobs runs tasks to their end whatever becomes of the requests that began them.
type Jobs struct {
	admin *Admin
	log   *zap.Logger
	ctx   context.Context
	stop  context.CancelFunc
	// Each has an element for each job that is in that state.
	accepted, atWork chan struct{}
	stopping         sync.Once
}

// NewJobs starts nothing until Run is called.
func NewJobs(a *Admin, log *zap.Logger) *Jobs {
	ctx, stop := context.WithCancel(context.Background())
	return &Jobs{admin: a, log: log, ctx: ctx, stop: stop, accepted: make(chan struct{}, jobsAccepted), atWork: make(chan struct{}, jobsAtWork)}
}

// Run begins a task, and waits for so long for its end. The job that it returns is done, or still running.
func (js *Jobs) Run(ctx context.Context, t Task, wait time.Duration) (store.Job, error) {
	if t.Endpoint != "" {
		if err := checkAnyEndpointName(t.Endpoint); err != nil {
			return store.Job{}, err
		}
	}
	if err := js.admin.store.RequireLatest(ctx); err != nil {
		return store.Job{}, err
	}
	wanted := store.Job{
		ID: "job_" + digest(cmp.Or(t.Key, rand.Text()))[:32], Operation: t.Operation, Endpoint: orNil(t.Endpoint),
		Request: digest([]any{t.Operation, t.Endpoint, t.Request}),
	}
	patience, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for {
		job, run, err := js.begin(ctx, wanted, t)
		switch {
		case err != nil:
			return job, err
		case run != nil:
			return run.await(patience)
		case job.Request != wanted.Request:
			return job, errKeyReused
		case job.State == store.JobDone:
			return job, nil
		}
		// It may be running on another replica.
		select {
		case <-patience.Done():
			return job, nil
		case <-time.After(jobPoll):
		}
	}
}

// begin returns no run if the job has been begun already.
func (js *Jobs) begin(ctx context.Context, wanted store.Job, t Task) (store.Job, *jobRun, error) {
	select {
	case js.accepted <- struct{}{}:
	default:
		return wanted, nil, kindError{errors.New("this relay has too many jobs under way, or is stopping: try again shortly"), ErrBusy}
	}
	// A client that goes now must not leave a job that is recorded and never run.
	job, claimed, err := js.admin.store.ClaimJob(context.WithoutCancel(ctx), wanted)
	if err != nil || !claimed {
		<-js.accepted
		return job, nil, err
	}
	run := &jobRun{Jobs: js, job: job, ended: make(chan struct{})}
	go func() {
		run.run(t)
		<-js.accepted
	}()
	return job, run, nil
}

// Stop accepts no more jobs, gives those under way a moment to end, and interrupts the rest.
func (js *Jobs) Stop() {
	js.stopping.Do(func() {
		defer js.stop()
		defer time.AfterFunc(3*time.Second, js.stop).Stop()
		giveUp := time.After(5 * time.Second)
		for range jobsAccepted {
			select {
			case js.accepted <- struct{}{}:
			case <-giveUp:
				return
			}
		}
	})
}
