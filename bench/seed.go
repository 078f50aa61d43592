package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// seed commits the workload's events, as the application would have while no sender ran.
// due is when they may be sent, or zero for now.
func (t *trial) seed(ctx context.Context, due time.Time) error {
	if err := t.write(ctx, t.contender.seeding(t), due); err != nil {
		return err
	}
	return t.settle(ctx)
}

// seedSent makes the workload's events a history: each was delivered so long ago.
func (t *trial) seedSent(ctx context.Context, age time.Duration) error {
	if err := t.write(ctx, t.contender.seedingSent(), time.Now().Add(-age)); err != nil {
		return err
	}
	return t.settle(ctx)
}

// write runs insert once a transaction. It selects from e (key, tenant, payload, at).
func (t *trial) write(ctx context.Context, insert string, at time.Time) error {
	// Two writers are faster, but keys need their events committed in order.
	writers := 2
	if t.keys > 0 {
		writers = 1
	}
	group, ctx := errgroup.WithContext(ctx)
	for writer := range writers {
		group.Go(func() error {
			return t.exec(ctx, fmt.Sprintf(`DO $$ BEGIN
				FOR start IN %[1]d..%[2]d BY %[3]d LOOP
					SET LOCAL synchronous_commit = off;
					WITH e AS (
						SELECT 'order-' || n %% nullif(%[5]d, 0) AS key, 'tenant-' || n %% nullif(%[6]d, 0) AS tenant,
							'%[7]s' || n || '%[8]s' AS payload, to_timestamp(nullif(%[9]d, 0) / 1000.0) AS at
						FROM generate_series(start, least(start + %[4]d - 1, %[2]d)) n)
					%[10]s;
					COMMIT;
				END LOOP;
			END $$`, writer*t.perTransaction, t.events-1, writers*t.perTransaction, t.perTransaction,
				t.keys, t.tenants, payloadPrefix, t.payloads.suffix, max(at.UnixMilli(), 0), insert))
		})
	}
	return group.Wait()
}

// settle gives the planner its statistics, leaves autovacuum nothing to start with, and flushes the WAL.
func (t *trial) settle(ctx context.Context) error {
	var tables string
	if err := t.db.QueryRow(ctx, "SELECT string_agg(relid::regclass::text, ', ') FROM pg_stat_user_tables WHERE pg_relation_size(relid) > 0").Scan(&tables); err != nil {
		return err
	}
	return t.exec(ctx, "VACUUM ANALYZE "+tables)
}

func (t *trial) exec(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := t.db.Exec(ctx, sql); err != nil {
			return fmt.Errorf("%.60q: %w", sql, err)
		}
	}
	return nil
}
