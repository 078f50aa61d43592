package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

var (
	retentionEvents = flag.Int("retention-events", 900_000, "events written while retention runs")
	retentionOld    = flag.Int("retention-old", 100_000, "old events, each with an attempt, that are removed before those")
)

// keep stands for a week. Autovacuum's minute between looks shrinks with it.
const keep = 3 * time.Second

var retention = scenario{
	name:   "retention",
	once:   true,
	events: func() int { return *retentionEvents },
	title: func() string {
		return fmt.Sprintf("Retention of %s: %d old events, then %d written as fast as they are delivered", keep, *retentionOld, *retentionEvents)
	},
	contenders: func(relay relayContender) []contender {
		return []contender{relay.variant("", relay.loadOldEvents)}
	},
	run: runRetention,
}

func (c relayContender) loadOldEvents(ctx context.Context, t *trial) error {
	t.settings = []string{"OUTBOX_START=now", "OUTBOX_RETENTION=forever"}
	if err := c.command(ctx, t, nil, "migrate"); err != nil {
		return err
	}
	_, err := t.db.Exec(ctx, `
		WITH old AS (
			INSERT INTO outbox.events (type, payload, created_at)
			SELECT $1, $2::text::json, clock_timestamp() - interval '1 day' FROM generate_series(1, $3) RETURNING id, created_at)
		INSERT INTO outbox.attempts (event_id, endpoint, attempt, started_at, duration_ms, status_code)
		SELECT id, 'default', 1, created_at, 1, 204 FROM old`, eventType, plainEvent(0).payload, *retentionOld)
	return err
}

func (t *trial) alterSystem(ctx context.Context, change string) error {
	if _, err := t.db.Exec(ctx, "ALTER SYSTEM "+change); err != nil {
		return err
	}
	_, err := t.db.Exec(ctx, "SELECT pg_reload_conf()")
	return err
}

func runRetention(ctx context.Context, t *trial) ([]figure, error) {
	t.settings, t.pruned = []string{"OUTBOX_RETENTION=" + keep.String()}, true
	began := time.Now()
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	emptied, err := poll(ctx, t.db, 50*time.Millisecond,
		"SELECT (SELECT max(created_at) FROM outbox.events) IS NULL AND (SELECT max(started_at) FROM outbox.attempts) IS NULL")
	if err != nil {
		return nil, err
	}
	if _, err := t.db.Exec(ctx, "TRUNCATE outbox.events, outbox.attempts"); err != nil {
		return nil, err
	}
	if err := t.alterSystem(ctx, "SET autovacuum_naptime = '1s'"); err != nil {
		return nil, err
	}
	defer func() { _ = t.alterSystem(ctx, "RESET autovacuum_naptime") }()
	figures, err := t.writeAndPrune(ctx)
	return append([]figure{{name: "old events removed a second", value: float64(*retentionOld) / emptied.Sub(began).Seconds(), more: true}}, figures...), err
}

// writeAndPrune writes the events in ten parts, and looks at the tables after each.
func (t *trial) writeAndPrune(ctx context.Context) ([]figure, error) {
	var sizes, ages [10]float64
	began := time.Now()
	for part := range sizes {
		if err := t.writeAhead(ctx, t.events*part/len(sizes), t.events*(part+1)/len(sizes)); err != nil {
			return nil, err
		}
		err := t.db.QueryRow(ctx, `
			SELECT (pg_total_relation_size('outbox.events') + pg_total_relation_size('outbox.attempts')) / 1048576.0,
				extract(epoch FROM now() - least((SELECT min(created_at) FROM outbox.events), (SELECT min(started_at) FROM outbox.attempts)))`).
			Scan(&sizes[part], &ages[part])
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(os.Stderr, "# after %.0f s: %.0f MiB, the oldest row %.1f s old\n", time.Since(began).Seconds(), sizes[part], ages[part])
	}
	if err := t.receiver.wait(ctx); err != nil {
		return nil, err
	}
	arrivals := slices.SortedFunc(slices.Values(t.receiver.arrivals), time.Time.Compare)
	var pause time.Duration
	for i := 1; i < len(arrivals); i++ {
		pause = max(pause, arrivals[i].Sub(arrivals[i-1]))
	}
	memory, err := t.peakMemory("peak memory")
	return []figure{
		{name: "written and delivered a second", value: float64(t.events) / arrivals[len(arrivals)-1].Sub(began).Seconds(), more: true},
		{name: "oldest row, s", value: slices.Max(ages[:]), under: 3 * keep.Seconds()},
		{name: "tables after 10% of the events, MiB", value: sizes[0]},
		{name: "tables after 70%, MiB", value: sizes[6]},
		{name: "tables after 100%, MiB", value: sizes[9]},
		{name: "growth between those two, %", value: 100 * (sizes[9]/sizes[6] - 1), under: 15},
		{name: "longest pause in delivery, ms", value: pause.Seconds() * 1000, under: 1000},
		memory,
	}, err
}

// writeAhead inserts the events from n up to limit, and holds back while the relay lags.
func (t *trial) writeAhead(ctx context.Context, n, limit int) error {
	const perTransaction = 500
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2)
	for ; n < limit; n += perTransaction {
		var batch []event
		for i := n; i < min(n+perTransaction, limit); i++ {
			batch = append(batch, plainEvent(i))
		}
		group.Go(func() error {
			if _, err := poll(ctx, t.db, 10*time.Millisecond, "SELECT lag_bytes < 16 * 1048576 FROM outbox.status"); err != nil {
				return err
			}
			return pgx.BeginFunc(ctx, t.db, func(tx pgx.Tx) error { return t.contender.insert(ctx, tx, batch) })
		})
	}
	return group.Wait()
}
