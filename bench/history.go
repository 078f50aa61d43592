package main

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"time"
)

var historyAttempts = flag.Int("history-attempts", 10_000_000, "attempts in the history, four for each event")

var history = scenario{
	name:   "history",
	events: func() int { return *backlogEvents },
	title: func() string {
		return fmt.Sprintf("History: a backlog of %d events, beside %d earlier attempts", *backlogEvents, *historyAttempts)
	},
	contenders: func(relay relayContender) []contender {
		return []contender{relay.variant("with history", relay.loadHistory), relay.variant("empty", nil)}
	},
	run: func(ctx context.Context, t *trial) ([]figure, error) {
		if err := t.load(ctx, 100, plainEvent); err != nil {
			return nil, err
		}
		figures, err := t.drain(ctx, 0.9)
		if err != nil {
			return nil, err
		}
		answers, err := t.contender.(relayContender).timeAnswers(ctx, t)
		return append(figures, answers...), err
	},
}

// loadHistory fills the five days before yesterday, with ids that sort by time as UUIDv7s do.
func (c relayContender) loadHistory(ctx context.Context, t *trial) error {
	t.settings = []string{"OUTBOX_START=now"}
	if err := c.command(ctx, t, nil, "migrate"); err != nil {
		return err
	}
	for _, sql := range []string{
		fmt.Sprintf(`INSERT INTO outbox.events (id, type, key, tenant, payload, created_at)
			SELECT '00' || lpad(to_hex(n), 34, '0'), 'type-' || n %% 20, 'order-' || n / 3, 'tenant-' || n %% 5000, '{}',
				now() - interval '6 days' + interval '5 days' * n / %[1]d
			FROM generate_series(1, %[1]d) n`, *historyAttempts/4),
		`INSERT INTO outbox.attempts (event_id, endpoint, attempt, started_at, duration_ms, status_code)
			SELECT id, 'default', n, created_at, 1, CASE n WHEN 4 THEN 200 ELSE 500 END FROM outbox.events, LATERAL generate_series(1, 4 + insert_order * 0) n`,
		`VACUUM ANALYZE outbox.attempts`,
		`CHECKPOINT`,
	} {
		if _, err := t.db.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// timeAnswers times each command from process start to exit.
func (c relayContender) timeAnswers(ctx context.Context, t *trial) (figures []figure, _ error) {
	var id string
	if err := t.db.QueryRow(ctx, "SELECT min(id) FROM outbox.events").Scan(&id); err != nil {
		return nil, err
	}
	for _, command := range []string{
		"status", "events show ID", "events list", "events list --tenant tenant-7", "events list --key order-7",
		"events list --type unused", "events list --since 3d", "deliveries list --dead", "endpoints list",
	} {
		began := time.Now()
		if err := c.command(ctx, t, nil, strings.Fields(strings.Replace(command, "ID", id, 1))...); err != nil {
			return nil, err
		}
		figures = append(figures, figure{name: command + ", ms", value: time.Since(began).Seconds() * 1000, under: 200})
	}
	return figures, nil
}
