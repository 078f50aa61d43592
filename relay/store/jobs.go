package store

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// Job is the record of an operation that outlives the request that began it.
type Job struct {
	ID        string  `json:"id"`
	Operation string  `json:"operation"`
	Endpoint  *string `json:"endpoint"`
	State     string  `json:"state" enum:"running,done,failed,interrupted"`
	JobProgress
	StartedAt  time.Time       `json:"started_at"`
	FinishedAt *time.Time      `json:"finished_at"`
	Result     json.RawMessage `json:"result" doc:"The operation's answer, once it is done."`
	Error      *string         `json:"error"`

	// Request is a digest of what was asked, which may itself be personal data.
	Request string `json:"-"`
	// Run tells one run of the job from an earlier one that was given up.
	Run int `json:"-"`
}

// JobProgress is how far the present stage of a job has come.
type JobProgress struct {
	Stage string `json:"stage"`
	Done  int64  `json:"done"`
	Total int64  `json:"total" doc:"0 where it is not known."`
}

// The states of a job.
const (
	JobRunning     = "running"
	JobDone        = "done"
	JobFailed      = "failed"
	JobInterrupted = "interrupted"
)

// JobPulse is how often a running job is to be saved. One that misses many has lost its relay.
const JobPulse = 2 * time.Second

const (
	jobState   = `CASE WHEN j.state = 'running' AND j.seen_at < now() - interval '45 seconds' THEN 'interrupted' ELSE j.state END`
	jobColumns = `id, operation, endpoint, ` + jobState + `, stage, done, total, started_at, finished_at, result, error, request, run`
)

func scanJob(row pgx.CollectableRow) (j Job, err error) {
	// As bytes, since a decoder would reorder the result's keys.
	err = row.Scan(&j.ID, &j.Operation, &j.Endpoint, &j.State, &j.Stage, &j.Done, &j.Total,
		&j.StartedAt, &j.FinishedAt, (*[]byte)(&j.Result), &j.Error, &j.Request, &j.Run)
	return j, err
}

// ClaimJob records that a job begins. If one of its id is running or done, it returns that one instead.
func (s *Store) ClaimJob(ctx context.Context, j Job) (job Job, claimed bool, err error) {
	err = s.tx(ctx, "record the job", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, s.sql(`
			INSERT INTO {schema}.jobs AS j (id, operation, endpoint, request) VALUES ($1, $2, $3, $4)
			ON CONFLICT (id) DO UPDATE SET operation = $2, endpoint = $3, request = $4, run = j.run + 1, state = DEFAULT,
				stage = DEFAULT, done = DEFAULT, total = DEFAULT, started_at = DEFAULT, seen_at = DEFAULT, finished_at = NULL, error = NULL
			WHERE `+jobState+` IN ('failed', 'interrupted')
			RETURNING `+jobColumns), j.ID, j.Operation, j.Endpoint, j.Request)
		if job, err = pgx.CollectOneRow(rows, scanJob); errors.Is(err, pgx.ErrNoRows) {
			rows, _ = tx.Query(ctx, s.sql(`SELECT `+jobColumns+` FROM {schema}.jobs j WHERE id = $1`), j.ID)
			job, err = pgx.CollectOneRow(rows, scanJob)
			return err
		}
		if claimed = err == nil; claimed {
			// New jobs clear out the old, so an idle relay has nothing to write.
			_, err = tx.Exec(ctx, s.sql(`DELETE FROM {schema}.jobs WHERE id = ANY (ARRAY(
				SELECT id FROM {schema}.jobs WHERE started_at < now() - interval '7 days' AND seen_at < now() - interval '7 days'
				ORDER BY started_at LIMIT 100 FOR UPDATE SKIP LOCKED))`))
		}
		return err
	})
	return job, claimed, err
}

// SaveJob records a job's progress or its end. It reports false if a later run has taken its place.
func (s *Store) SaveJob(ctx context.Context, j Job) (current bool, err error) {
	return read(ctx, s, "record the job's progress", func(ctx context.Context, tx pgx.Tx) (bool, error) {
		if j.Error != nil && !holdsAnyText(tx) {
			j.Error = new(toASCII(*j.Error))
		}
		saved, err := tx.Exec(ctx, s.sql(`
			UPDATE {schema}.jobs SET state = $3, stage = $4, done = $5, total = $6, result = $7, error = $8,
				seen_at = now(), finished_at = CASE WHEN $3 <> 'running' THEN now() END
			WHERE id = $1 AND run = $2`), j.ID, j.Run, j.State, j.Stage, j.Done, j.Total, []byte(j.Result), j.Error)
		return saved.RowsAffected() > 0, err
	})
}

// JobQuery chooses jobs. An empty field chooses all.
type JobQuery struct {
	ID, State string
	// BeforeAt and BeforeID are those of the last job of the page before.
	BeforeAt time.Time
	BeforeID string
	Limit    int
}

// ListJobs lists jobs, newest first.
func (s *Store) ListJobs(ctx context.Context, q JobQuery) (jobs []Job, err error) {
	err = s.tx(ctx, "list the jobs", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, s.sql(`SELECT `+jobColumns+` FROM {schema}.jobs j
			WHERE ($1 = '' OR id = $1) AND ($2 = '' OR `+jobState+` = $2) AND ($4 = '' OR (started_at, id) < ($3, $4))
			ORDER BY started_at DESC, id DESC LIMIT $5`), q.ID, q.State, q.BeforeAt, q.BeforeID, q.Limit)
		jobs, err = pgx.CollectRows(rows, scanJob)
		return err
	})
	return jobs, err
}
