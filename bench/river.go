package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
	"github.com/outbox-relay/outbox-relay/outbox"
)

// riverContender is what a Go team would otherwise write: a job a webhook.
type riverContender struct{ inserter *river.Client[pgx.Tx] }

func (*riverContender) name() string { return "River" }

func (*riverContender) successes() string {
	return "SELECT id FROM river_job WHERE state = 'completed' AND finalized_at > $1"
}

func (c *riverContender) install(ctx context.Context, t *trial) error {
	driver := riverpgxv5.New(t.db)
	migrator, err := rivermigrate.New(driver, nil)
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	// An inserter sends at most one NOTIFY in each of its own cooldowns, so
	// the default here would add up to 100 ms to River's latency.
	// It makes an insert cheaper, so it stays where latency is not measured.
	config := &river.Config{}
	if t.rate > 0 {
		config.FetchCooldown = river.FetchCooldownMin
	}
	c.inserter, err = river.NewClient(driver, config)
	return err
}

func (*riverContender) start(t *trial) (*relayproc.Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	tuning := fmt.Sprint("RIVER_TUNING=", cmp.Or(t.workers, 1000), t.connections)
	return relayproc.Start(self, append(t.env(), tuning), riverWorkerCommand)
}

func (c *riverContender) insert(ctx context.Context, t *trial, tx pgx.Tx, events []outbox.Event) error {
	var jobs []river.InsertManyParams
	for _, e := range events {
		for endpoint := range t.fanOut {
			jobs = append(jobs, river.InsertManyParams{Args: webhookArgs{Type: e.Type, Payload: string(e.Payload), Endpoint: endpoint}})
		}
	}
	_, err := c.inserter.InsertManyTx(ctx, tx, jobs)
	return err
}

const riverArgs = `'type', '` + eventType + `', 'payload', payload`

func (*riverContender) seeding(t *trial) string {
	return fmt.Sprintf(`INSERT INTO river_job (kind, max_attempts, args, state, scheduled_at)
		SELECT 'webhook', 25, jsonb_strip_nulls(jsonb_build_object(%s, 'endpoint', nullif(endpoint, 0))),
			CASE WHEN at IS NULL THEN 'available' ELSE 'scheduled' END::river_job_state, coalesce(at, now())
		FROM e, generate_series(0, %d) endpoint`, riverArgs, t.fanOut-1)
}

func (*riverContender) seedingSent() string {
	return `INSERT INTO river_job (kind, max_attempts, args, state, attempt, attempted_by, created_at, scheduled_at, attempted_at, finalized_at)
		SELECT 'webhook', 25, jsonb_strip_nulls(jsonb_build_object(` + riverArgs + `, 'tenant', tenant)), 'completed', 1, '{worker}',
			at, at, at, at FROM e`
}

// replay does to all jobs in one statement what JobRetry does to one.
func (*riverContender) replay(ctx context.Context, t *trial) error {
	return t.exec(ctx, "UPDATE river_job SET state = 'available', finalized_at = NULL, scheduled_at = now() WHERE state = 'completed'")
}

func (c *riverContender) erase(ctx context.Context, t *trial, tenant string) error {
	before := processCPU(os.Getpid())
	defer func() { t.exitedCPU += processCPU(os.Getpid()) - before }()
	const most = 10_000 // that River allows
	params := river.NewJobDeleteManyParams().First(most).Where("args->>'tenant' = @tenant", river.NamedArgs{"tenant": tenant})
	for {
		deleted, err := c.inserter.JobDeleteMany(ctx, params)
		if err != nil || len(deleted.Jobs) < most {
			return err
		}
	}
}

func (*riverContender) emptied() string { return "SELECT max(id) IS NULL FROM river_job" }
