package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

const added = "added to its p50, µs"

// insert times a small business transaction, with events and without, by turns. No sender runs.
func (t *trial) insert(ctx context.Context) ([]figure, error) {
	if err := t.contender.install(ctx, t); err != nil {
		return nil, err
	}
	if err := t.exec(ctx, "CREATE TABLE orders (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, total integer NOT NULL)"); err != nil {
		return nil, err
	}
	var (
		times    [2][]time.Duration // without events, and with
		cpu      time.Duration
		walBytes int64
	)
	turn := max(t.events/t.perTransaction/10, 1) * t.perTransaction
	for first := 0; first < t.events; first += turn {
		for with, sign := range []int64{-1, 1} {
			before, err := t.usage(ctx)
			if err != nil {
				return nil, err
			}
			for n := first; n < min(first+turn, t.events); n += t.perTransaction {
				took, err := t.order(ctx, n, with == 1)
				if err != nil {
					return nil, err
				}
				times[with] = append(times[with], took)
			}
			after, err := t.usage(ctx)
			if err != nil {
				return nil, err
			}
			cpu += time.Duration(sign) * (after.postgresCPU - before.postgresCPU)
			walBytes += sign * (after.walBytes - before.walBytes)
		}
	}
	return []figure{
		{name: added, value: 1000 * (percentile(times[1], 0.50) - percentile(times[0], 0.50))},
		{name: "its p50 with them, µs", value: 1000 * percentile(times[1], 0.50)},
		{name: "its p99 with them, µs", value: 1000 * percentile(times[1], 0.99)},
		{name: "Postgres CPU an event, µs", value: 1000 * milliseconds(cpu) / float64(t.events)},
		{name: "WAL an event, B", value: float64(walBytes) / float64(t.events)},
	}, nil
}

// order times one transaction, which may hold the events from the nth.
func (t *trial) order(ctx context.Context, n int, withEvents bool) (time.Duration, error) {
	events := t.batch(n)
	began := time.Now()
	err := pgx.BeginFunc(ctx, t.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "INSERT INTO orders (total) VALUES ($1)", n); err != nil || !withEvents {
			return err
		}
		return t.contender.insert(ctx, t, tx, events)
	})
	return time.Since(began), err
}
