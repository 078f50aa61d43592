package main

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

// historyID is the id of the history's nth event. It sorts by time, as a UUIDv7 does.
const historyID = `'00' || lpad(to_hex(n), 34, '0')`

// seedHistory fills the five days before yesterday. Half of the events went to
// one busy endpoint, whose failures are few and so hard to find. The others took
// seven attempts each. There is a pending delivery for every ten attempts, and
// a dead one for every thousand.
func (t *trial) seedHistory(ctx context.Context, attempts int) error {
	rows := func(limit int) string {
		return fmt.Sprintf(`(SELECT n, %s AS id, n %% 2 = 0 AS busy, n %% 2 * (n / 2 %% %d) AS tenant,
			date_trunc('hour', now()) - interval '6 days' + interval '5 days' * n / %d AS at, n %% 101 = 0 AS dead
			FROM (SELECT generate_series(1, %d)) s (n)) h`, historyID, t.tenants, attempts/4, limit)
	}
	events, unfinished := rows(attempts/4), rows(attempts/10+attempts/1000)

	// Building an index is several times faster than filling one.
	found, _ := t.db.Query(ctx, `SELECT 'DROP INDEX ' || indexrelid::regclass, pg_get_indexdef(indexrelid) FROM pg_index
		WHERE NOT indisunique AND indrelid = ANY ('{outbox.events,outbox.attempts,outbox.parcels,outbox.deliveries}'::regclass[])`)
	var drop, create string
	var drops, creates []string
	if _, err := pgx.ForEachRow(found, []any{&drop, &create}, func() error {
		drops, creates = append(drops, drop), append(creates, "SET LOCAL maintenance_work_mem = '512MB'; "+create)
		return nil
	}); err != nil {
		return err
	}
	fills := []string{
		`INSERT INTO outbox.events (id, type, key, tenant, payload, created_at)
			SELECT id, 'type-' || n % 20, 'order-' || n / 3, 'tenant-' || tenant, '{}', at FROM ` + events,
		`INSERT INTO outbox.attempts (event_id, endpoint, attempt, started_at, duration_ms, status_code)
			SELECT id, 'e' || tenant, attempt, at + attempt * interval '1 ms', 20,
				CASE WHEN attempt = 7 OR busy AND n % 100000 > 0 THEN 204 ELSE 500 END
			FROM (SELECT *, generate_series(1, CASE WHEN busy THEN 1 ELSE 7 END) AS attempt FROM ` + events + `) a`,
		`INSERT INTO outbox.parcels (id, created_at, type, key, tenant, problem, payload)
			SELECT n, at, 'type-' || n % 20, '', 'tenant-' || tenant, '', '{}' FROM ` + unfinished,
		`INSERT INTO outbox.deliveries (parcel, event_id, endpoint, attempts, failures, size, blocked, last_error, state, next_attempt_at, dead_since)
			SELECT n, id, 'e' || tenant, 1, 1, 100, false, 'HTTP 500', CASE WHEN dead THEN 'dead' ELSE 'pending' END,
				CASE WHEN NOT dead THEN at + interval '7 days' END, CASE WHEN dead THEN at END FROM ` + unfinished,
		`INSERT INTO outbox.activity (minute, attempts, failures, latency)
			SELECT date_trunc('minute', now()) - n * interval '1 minute', 1600, 100, array_fill(100, '{16}') FROM generate_series(1, 7 * 24 * 60) n`,
		`UPDATE outbox.endpoints SET created_at = now() - interval '7 days'`,
		fmt.Sprintf(`UPDATE outbox.checkpoint SET serial = %d, written_by = DEFAULT`, attempts),
	}
	for _, statements := range [][]string{drops, fills, creates} {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(2)
		for _, sql := range statements {
			group.Go(func() error { return t.exec(ctx, sql) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	if err := t.settle(ctx); err != nil {
		return err
	}
	return t.exec(ctx, "CHECKPOINT")
}
