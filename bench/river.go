package main

import (
	"context"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// riverContender is what a Go team would otherwise write: a job a webhook.
type riverContender struct{ inserter *river.Client[pgx.Tx] }

func (*riverContender) name() string  { return "River" }
func (*riverContender) table() string { return "river_job" }

func (*riverContender) successes() string {
	return "SELECT id FROM river_job WHERE state = 'completed'"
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
	return relayproc.Start(self, t.env(), riverWorkerCommand)
}

func (c *riverContender) insert(ctx context.Context, tx pgx.Tx, events []event) error {
	jobs := make([]river.InsertManyParams, len(events))
	for i, e := range events {
		jobs[i].Args = webhookArgs{Type: eventType, Payload: e.payload}
	}
	_, err := c.inserter.InsertManyTx(ctx, tx, jobs)
	return err
}
