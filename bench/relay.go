package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"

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
	// The time leaves out a history that was there before.
	return "SELECT event_id || endpoint FROM outbox.attempts WHERE status_code = 204 AND started_at > now() - interval '12 hours'"
}

// install creates the slot too, so that later events are read from the WAL.
func (c relayContender) install(ctx context.Context, t *trial) error {
	if c.prepare != nil {
		if err := c.prepare(ctx, t); err != nil {
			return err
		}
	}
	return c.command(ctx, t, nil, "run", "--drain")
}

// command runs the binary to its end.
func (c relayContender) command(ctx context.Context, t *trial, stdin io.Reader, args ...string) error {
	cmd := exec.CommandContext(ctx, c.binary, args...)
	cmd.Env, cmd.Stdin = relayproc.Env(t.env()), stdin
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("outbox-relay %s: %w:\n%.2000s", args, err, output)
	}
	return nil
}

func (c relayContender) start(t *trial) (*relayproc.Process, error) {
	return relayproc.Start(c.binary, t.env(), "run")
}

func (relayContender) insert(ctx context.Context, tx pgx.Tx, events []event) error {
	keys, tenants, payloads := make([]string, len(events)), make([]string, len(events)), make([]string, len(events))
	for i, e := range events {
		keys[i], tenants[i], payloads[i] = e.key, e.tenant, e.payload
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO outbox.events (type, key, tenant, payload)
		SELECT $1, nullif(key, ''), nullif(tenant, ''), payload::json FROM unnest($2::text[], $3::text[], $4::text[]) AS e (key, tenant, payload)`,
		eventType, keys, tenants, payloads)
	return err
}
