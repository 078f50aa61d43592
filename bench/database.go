package main

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

const (
	database = "bench"
	// writers is how many connections the application has.
	writers = 16
)

// freshDatabase removes all that the last trial left, and makes an empty database.
func freshDatabase(ctx context.Context, pg *pgtemp.Server) (*pgxpool.Pool, error) {
	admin, err := pgxpool.New(ctx, pg.URL("postgres"))
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	if err := dropSlots(ctx, admin); err != nil {
		return nil, err
	}
	for _, sql := range []string{
		"DROP DATABASE IF EXISTS " + database + " WITH (FORCE)",
		"CREATE DATABASE " + database,
		"CHECKPOINT",
	} {
		if _, err := admin.Exec(ctx, sql); err != nil {
			return nil, fmt.Errorf("%s: %w", sql, err)
		}
	}
	// Without parallel workers, our own queries leave the other cores alone.
	return pgxpool.New(ctx, fmt.Sprintf("%s&pool_max_conns=%d&max_parallel_workers_per_gather=0", pg.URL(database), writers))
}

func dropSlots(ctx context.Context, db *pgxpool.Pool) error {
	// A WAL sender outlives its client by a moment.
	if _, err := poll(ctx, db, 10*time.Millisecond, "SELECT NOT EXISTS (SELECT FROM pg_replication_slots WHERE active)"); err != nil {
		return err
	}
	_, err := db.Exec(ctx, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
	return err
}

// poll repeats a query until it returns true, and returns when that one began:
// its snapshot dates from then, however long it took.
func poll(ctx context.Context, db *pgxpool.Pool, pause time.Duration, sql string, args ...any) (time.Time, error) {
	// Plan afresh each time, as the tables grow from nothing.
	args = append([]any{pgx.QueryExecModeExec}, args...)
	for {
		var ok bool
		began := time.Now()
		if err := db.QueryRow(ctx, sql, args...).Scan(&ok); err != nil {
			return began, fmt.Errorf("wait for %q: %w", sql, err)
		}
		if ok {
			return began, nil
		}
		time.Sleep(pause)
	}
}
