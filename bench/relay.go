package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
	"github.com/outbox-relay/outbox-relay/outbox"
)

// relayContender is the real binary, with no settings but those that describe the workload.
type relayContender struct{ label, binary string }

func (c relayContender) name() string { return c.label }

func (relayContender) successes() string {
	// The time leaves out a history that was there before.
	return "SELECT event_id || endpoint FROM outbox.attempts WHERE status_code = 204 AND started_at > now() - interval '12 hours'"
}

// install creates the slot too, so that later events are read from the WAL.
func (c relayContender) install(ctx context.Context, t *trial) error {
	var endpoints []storedEndpoint
	for i := range t.tenants {
		endpoints = append(endpoints, storedEndpoint{URL: t.receiver.url, Tenant: oneOf("tenant-", i, t.tenants)})
	}
	for i := 1; i < t.fanOut; i++ {
		endpoints = append(endpoints, storedEndpoint{URL: t.receiver.url + "/" + strconv.Itoa(i)})
	}
	if t.tenants > 0 {
		// The default endpoint would get every tenant's events.
		t.settings = append(t.settings, "OUTBOX_ENDPOINT_URL=", "OUTBOX_ENDPOINT_SECRET=", "OUTBOX_ENDPOINT_DIALECT=")
	}
	if len(endpoints) > 0 {
		if err := t.store(ctx, endpoints); err != nil {
			return err
		}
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
	return `INSERT INTO outbox.events (type, key, tenant, payload, deliver_at) SELECT '` + eventType + `', key, tenant, payload::json, due FROM e`
}

func (relayContender) seedingSent() string {
	return `, sent AS (
			INSERT INTO outbox.events (type, key, tenant, payload, created_at)
			SELECT '` + eventType + `', key, tenant, payload::json, long_ago FROM e RETURNING id, created_at)
		INSERT INTO outbox.attempts (event_id, endpoint, attempt, started_at, duration_ms, status_code)
		SELECT id, 'default', 1, created_at, 1, 204 FROM sent`
}

// command runs the relay's binary to its end.
func (t *trial) command(ctx context.Context, stdin io.Reader, args ...string) error {
	cmd := exec.CommandContext(ctx, t.contender.(relayContender).binary, args...)
	cmd.Env, cmd.Stdin = relayproc.Env(t.env()), stdin
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("outbox-relay %s: %w:\n%.2000s", args, err, output)
	}
	t.exitedCPU += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return nil
}

// storedEndpoint is a line for `endpoints import`.
type storedEndpoint struct {
	Name       string `json:"name"`
	URL        string `json:"url"`
	Secret     string `json:"secret"`
	Tenant     string `json:"tenant,omitempty"`
	AllTenants bool   `json:"all_tenants,omitempty"`
}

// store adds endpoints, named e0, e1 and so on, that sign with the receiver's secret.
func (t *trial) store(ctx context.Context, endpoints []storedEndpoint) error {
	t.settings = append(t.settings,
		"OUTBOX_ALLOW_NETWORKS=127.0.0.0/8", "OUTBOX_ENCRYPTION_KEY="+base64.StdEncoding.EncodeToString(bytes.Repeat([]byte("b"), 32)))
	var lines bytes.Buffer
	for i, e := range endpoints {
		e.Name, e.Secret, e.AllTenants = "e"+strconv.Itoa(i), t.receiver.secret, e.Tenant == ""
		if err := json.NewEncoder(&lines).Encode(e); err != nil {
			return err
		}
	}
	return t.command(ctx, &lines, "endpoints", "import")
}
