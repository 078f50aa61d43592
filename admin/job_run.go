package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

var errInterrupted = errors.New("the job was interrupted, and may have done part of its work: make the same request again to finish it")

// jobRun is a job that this process runs.
type jobRun struct {
	*Jobs
	ended chan struct{}

	mu  sync.Mutex
	job store.Job
	err error
}

func (r *jobRun) latest() (store.Job, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.job, r.err
}

func (r *jobRun) await(ctx context.Context) (store.Job, error) {
	select {
	case <-r.ended:
	case <-ctx.Done():
	}
	return r.latest()
}

func (r *jobRun) progress(stage string, done, total int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.job.JobProgress = store.JobProgress{Stage: stage, Done: done, Total: total}
}

func (r *jobRun) run(t Task) {
	defer close(r.ended)
	ctx, cancel := context.WithCancel(r.ctx)
	var pulse sync.WaitGroup
	pulse.Go(func() {
		r.pulse(ctx)
		cancel()
	})
	result, err := r.work(ctx, t)
	interrupted := err != nil && ctx.Err() != nil
	cancel()
	pulse.Wait()

	job, _ := r.latest()
	switch job.FinishedAt = new(time.Now()); {
	case interrupted:
		job.State, err = store.JobInterrupted, errInterrupted
	case err != nil:
		job.State, job.Error = store.JobFailed, new(err.Error())
	default:
		job.State, job.Result = store.JobDone, result
	}
	r.record(job, err)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.job, r.err = job, err
}

func (r *jobRun) work(ctx context.Context, t Task) (_ json.RawMessage, err error) {
	r.progress("waiting for other jobs", 0, 0)
	select {
	case r.atWork <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() {
		// A bug in a repair must not stop delivery.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the job met a bug, which is worth reporting: %v", cause)
		}
		<-r.atWork
	}()
	r.progress("", 0, 0)
	result, err := t.Do(ctx, r.progress)
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

// pulse saves the progress until ctx ends, or the job has been given up and begun again.
func (r *jobRun) pulse(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(store.JobPulse):
		}
		job, _ := r.latest()
		// Not cancelled, as a save that was cut off might still land after the last.
		if current, err := r.admin.store.SaveJob(context.WithoutCancel(ctx), job); err == nil && !current {
			return
		}
	}
}

// record saves a job's end, and logs one that its client may never hear of.
func (r *jobRun) record(job store.Job, failure error) {
	log := r.log.With(zap.String("job", job.ID), zap.String("operation", job.Operation))
	if failure != nil && !Refused(failure) {
		log.Warn("a job has not finished its work", zap.Stringp("endpoint", job.Endpoint), zap.Error(failure))
	}
	if _, err := r.admin.store.SaveJob(context.Background(), job); err != nil {
		log.Warn("could not record a job's end, so it will show as interrupted", zap.String("state", job.State), zap.Error(err))
	}
}
