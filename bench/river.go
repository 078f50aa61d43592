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
	return "SELECT id FROM river_job WHERE state = 'completed' AND finalized_at > now() - interval '12 hours'"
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
	c.inserter, err = river.NewClient(driver, &river.Config{FetchCooldown: river.FetchCooldownMin})
	return err
}

func (*riverContender) start(t *trial) (*relayproc.Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return relayproc.Start(self, append(t.env(), fmt.Sprint("RIVER_WORKERS=", cmp.Or(t.workers, 1000))), riverWorkerCommand)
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
			CASE WHEN due IS NULL THEN 'available' ELSE 'scheduled' END::river_job_state, coalesce(due, now())
		FROM e, generate_series(0, %d) endpoint`, riverArgs, t.fanOut-1)
}

func (*riverContender) seedingSent() string {
	return `INSERT INTO river_job (kind, max_attempts, args, state, attempt, attempted_by, created_at, scheduled_at, attempted_at, finalized_at)
		SELECT 'webhook', 25, jsonb_strip_nulls(jsonb_build_object(` + riverArgs + `, 'key', key)), 'completed', 1, '{worker}',
			long_ago, long_ago, long_ago, long_ago FROM e`
}
