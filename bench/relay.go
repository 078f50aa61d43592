package main

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
	"github.com/outbox-relay/outbox-relay/outbox"
)

// relayContender is the real binary, with no settings but those that describe the workload.
type relayContender struct{ label, binary string }

func (c relayContender) name() string { return c.label }

func (relayContender) successes() string {
	return "SELECT event_id || endpoint FROM outbox.attempts WHERE status_code = 204 AND started_at > $1"
}

// install creates the slot too, so that later events are read from the WAL.
func (c relayContender) install(ctx context.Context, t *trial) error {
	if err := t.addEndpoints(ctx); err != nil {
		return err
	}
	return t.command(ctx, nil, "run", "--drain")
}

func (c relayContender) start(t *trial) (*relayproc.Process, error) {
	return relayproc.Start(c.binary, t.env(), "run")
}

func (relayContender) insert(ctx context.Context, _ *trial, tx pgx.Tx, events []outbox.Event) error {
	_, err := outbox.Emit(ctx, tx, events...)
	return err
}

func (relayContender) seeding(*trial) string {
	return `INSERT INTO outbox.events (type, key, tenant, payload, deliver_at) SELECT '` + eventType + `', key, tenant, payload::json, at FROM e`
}

// seedingSent gives each attempt a time of its own, as a relay does.
func (relayContender) seedingSent() string {
	return `, sent AS (
			INSERT INTO outbox.events (type, key, tenant, payload, created_at)
			SELECT '` + eventType + `', key, tenant, payload::json, at FROM e RETURNING id, created_at, insert_order)
		INSERT INTO outbox.attempts (event_id, endpoint, attempt, started_at, duration_ms, status_code)
		SELECT id, 'default', 1, created_at + insert_order * interval '1 microsecond', 1, 204 FROM sent`
}

func (relayContender) replay(ctx context.Context, t *trial) error {
	return t.command(ctx, nil, "replay", "--endpoint", "default", "--since", "1d")
}

func (relayContender) erase(ctx context.Context, t *trial, tenant string) error {
	return t.command(ctx, nil, "erase", "--tenant", tenant)
}

func (relayContender) emptied() string {
	return "SELECT (SELECT max(created_at) FROM outbox.events) IS NULL AND (SELECT max(started_at) FROM outbox.attempts) IS NULL"
}
