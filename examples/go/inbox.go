package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// handle is where your work goes. What it writes through tx commits once, with the mark that it is done.
func handle(ctx context.Context, tx pgx.Tx, id string, body []byte) error {
	var event struct{ Type string }
	if err := json.Unmarshal(body, &event); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `INSERT INTO handled_events (id, type) VALUES ($1, $2)`, id, event.Type)
	return err
}

// store commits a webhook, unless its id is already there.
func store(ctx context.Context, pool *pgxpool.Pool, id string, body []byte) error {
	_, err := pool.Exec(ctx, `INSERT INTO webhook_inbox (id, body) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, body)
	return err
}

func work(ctx context.Context, pool *pgxpool.Pool) {
	for ctx.Err() == nil {
		if err := workOnce(ctx, pool); err != nil {
			if !errors.Is(err, pgx.ErrNoRows) {
				log.Print("inbox: ", err)
			}
			time.Sleep(500 * time.Millisecond)
		}
	}
}

func workOnce(ctx context.Context, pool *pgxpool.Pool) error {
	var id string
	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		var body []byte
		// The lock keeps other workers off the row, and a crash releases it.
		err := tx.QueryRow(ctx, `SELECT id, body FROM webhook_inbox
			WHERE done_at IS NULL AND run_at <= now() ORDER BY run_at LIMIT 1 FOR UPDATE SKIP LOCKED`).Scan(&id, &body)
		if err != nil {
			return err
		}
		if err := handle(ctx, tx, id, body); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE webhook_inbox SET done_at = now() WHERE id = $1`, id)
		return err
	})
	if err != nil && id != "" {
		log.Printf("webhook %q failed, and will be tried again: %v", id, err)
		_, err = pool.Exec(ctx, `UPDATE webhook_inbox SET run_at = now() + '1 minute' WHERE id = $1`, id)
	}
	return err
}
