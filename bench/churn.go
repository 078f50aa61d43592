package main

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

// keep stands for a week. Autovacuum's minute between looks shrinks with it.
const keep = 3 * time.Second

const (
	oldest = "oldest row, s"
	growth = "their growth over the last 30% of the events, %"
	pause  = "longest pause in delivery, ms"
)

// churn writes the events in ten parts while retention runs, and looks at the tables after each.
func (t *trial) churn(ctx context.Context) ([]figure, error) {
	t.settings = []string{"OUTBOX_RETENTION=" + keep.String()}
	const reload = "SELECT pg_reload_conf()"
	if err := t.exec(ctx, "ALTER SYSTEM SET autovacuum_naptime = '1s'", reload); err != nil {
		return nil, err
	}
	defer func() { _ = t.exec(ctx, "ALTER SYSTEM RESET autovacuum_naptime", reload) }()
	if err := t.start(ctx); err != nil {
		return nil, err
	}

	var sizes, ages [10]float64
	transactions := (t.events + t.perTransaction - 1) / t.perTransaction
	began := time.Now()
	for part := range sizes {
		if err := t.writeAhead(ctx, transactions*part/len(sizes), transactions*(part+1)/len(sizes)); err != nil {
			return nil, err
		}
		err := t.db.QueryRow(ctx, `
			SELECT (pg_total_relation_size('outbox.events') + pg_total_relation_size('outbox.attempts')) / 1048576.0,
				extract(epoch FROM now() - least(now(), (SELECT min(created_at) FROM outbox.events), (SELECT min(started_at) FROM outbox.attempts)))`).
			Scan(&sizes[part], &ages[part])
		if err != nil {
			return nil, err
		}
	}
	// Retention removes the successes, so they can't be counted. They are
	// committed in order, so it is enough to see those of the last two transactions.
	if _, err := t.receiver.wait(ctx, t.receiver.allAccepted); err != nil {
		return nil, err
	}
	ended, err := poll(ctx, t.db, 5*time.Millisecond, `SELECT NOT EXISTS (
		SELECT FROM (SELECT id FROM outbox.events ORDER BY id DESC LIMIT $1) e
		WHERE NOT EXISTS (SELECT FROM outbox.attempts WHERE event_id = e.id))`, 2*t.perTransaction)
	if err != nil {
		return nil, err
	}

	arrivals := slices.SortedFunc(slices.Values(t.receiver.arrivals), time.Time.Compare)
	var longest time.Duration
	for i := 1; i < len(arrivals); i++ {
		longest = max(longest, arrivals[i].Sub(arrivals[i-1]))
	}
	peak, err := peakMemory(t.sender.Pid())
	return []figure{
		perSecond("written, delivered and removed a second", t.events, ended.Sub(began)),
		{name: oldest, value: slices.Max(ages[:])},
		{name: "tables at the end, MiB", value: sizes[9]},
		{name: growth, value: 100 * (sizes[9]/sizes[6] - 1)},
		{name: pause, value: milliseconds(longest)},
		peak,
	}, err
}

// writeAhead commits the transactions from first up to limit, and holds back while the relay lags.
func (t *trial) writeAhead(ctx context.Context, first, limit int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2)
	for i := first; i < limit; i++ {
		group.Go(func() error {
			if _, err := poll(ctx, t.db, 10*time.Millisecond, "SELECT lag_bytes < 16 * 1048576 FROM outbox.status"); err != nil {
				return err
			}
			return pgx.BeginFunc(ctx, t.db, func(tx pgx.Tx) error { return t.contender.insert(ctx, t, tx, t.batch(i*t.perTransaction)) })
		})
	}
	return group.Wait()
}
