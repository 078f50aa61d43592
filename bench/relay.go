package main

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// relayContender is the real binary, with default settings.
type relayContender struct {
	binary string
	// A variant has a label, and prepares the trial before the relay first runs.
	label   string
	prepare func(context.Context, *trial) error
}

func (c relayContender) variant(label string, prepare func(context.Context, *trial) error) relayContender {
	c.label, c.prepare = label, prepare
	return c
}

func (c relayContender) name() string { return cmp.Or(c.label, "outbox-relay") }
func (relayContender) table() string  { return "outbox.events" }

func (relayContender) successes() string {
	return "SELECT event_id FROM outbox.attempts WHERE status_code = 204"
}

// install creates the slot too, so that later events are read from the WAL.
func (c relayContender) install(ctx context.Context, t *trial) error {
	if c.prepare != nil {
		if err := c.prepare(ctx, t); err != nil {
			return err
		}
	}
	process, err := relayproc.Start(c.binary, t.env(), "run", "--drain")
	if err != nil {
		return err
	}
	defer process.Kill()
	return process.Wait(ctx)
}

func (c relayContender) start(t *trial) (*relayproc.Process, error) {
	return relayproc.Start(c.binary, t.env(), "run")
}

func (relayContender) insert(ctx context.Context, tx pgx.Tx, events []event) error {
	keys, payloads := make([]string, len(events)), make([]string, len(events))
	for i, e := range events {
		keys[i], payloads[i] = e.key, e.payload
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO outbox.events (type, key, payload)
		SELECT $1, nullif(key, ''), payload::json FROM unnest($2::text[], $3::text[]) AS e (key, payload)`,
		eventType, keys, payloads)
	return err
}
