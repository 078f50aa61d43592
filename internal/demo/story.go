package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Every event has this key, so they must all arrive in commit order.
const key = "customer-7"

func (d *demo) story(ctx context.Context) error {
	if _, err := d.db.Exec(ctx, "CREATE TABLE orders (id int PRIMARY KEY, total int NOT NULL)"); err != nil {
		return err
	}
	for _, scene := range []func(context.Context) error{d.commit, d.rollback, d.outage} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) commit(ctx context.Context) error {
	d.say("\n1. An order and its event commit together.\n")
	id, err := d.placeOrder(ctx, 1, "COMMIT")
	if err != nil {
		return err
	}
	return d.expect(ctx, id)
}

func (d *demo) rollback(ctx context.Context) error {
	d.say("\n2. A rollback sends nothing.\n")
	if _, err := d.placeOrder(ctx, 2, "ROLLBACK"); err != nil {
		return err
	}
	id, err := d.emit(ctx, "cart.abandoned", `{"cart": 2}`)
	if err != nil {
		return err
	}
	if err := d.expect(ctx, id); err != nil {
		return err
	}
	d.say("\n   Events with one key arrive in order. The later one came, so order 2 never will.")
	return nil
}

func (d *demo) outage(ctx context.Context) error {
	d.say("\n3. The receiver goes down, and the application carries on.\n")
	d.receiver.down.Store(true)
	var ids []string
	for _, eventType := range []string{"order.paid", "order.packed", "order.shipped"} {
		id, err := d.emit(ctx, eventType, `{"order": 1}`)
		if err != nil {
			return err
		}
		ids = append(ids, id)
	}

	if err := d.showRows(ctx, "The first is retried. From outbox.attempts:", 2, `
		SELECT format('%-14s attempt %s  status %s', type, attempt, status_code)
		FROM outbox.attempts JOIN outbox.events ON id = event_id
		WHERE id = ANY($1) ORDER BY started_at`, ids); err != nil {
		return err
	}
	if err := d.showRows(ctx, "The others wait behind it. From outbox.deliveries:", len(ids), `
		SELECT format('%-14s %s    attempts %s', type, state, attempts)
		FROM outbox.deliveries JOIN outbox.events ON id = event_id
		WHERE id = ANY($1) ORDER BY array_position($1, id)`, ids); err != nil {
		return err
	}

	d.say("\n   The receiver comes back, and gets all three in order.\n")
	d.receiver.down.Store(false)
	return d.expect(ctx, ids...)
}

// placeOrder writes an order and its event in a transaction that ends as told.
func (d *demo) placeOrder(ctx context.Context, order int, ending string) (eventID string, err error) {
	if err := d.exec(ctx, fmt.Sprintf("BEGIN; INSERT INTO orders VALUES (%d, 42)", order)); err != nil {
		return "", err
	}
	if eventID, err = d.emit(ctx, "order.placed", fmt.Sprintf(`{"order": %d, "total": 42}`, order)); err != nil {
		return "", err
	}
	return eventID, d.exec(ctx, ending)
}

func (d *demo) exec(ctx context.Context, sql string) error {
	d.say("   %s;", sql)
	_, err := d.db.Exec(ctx, sql)
	return err
}

// emit spells out its values, all constants, so that what is shown is what runs.
func (d *demo) emit(ctx context.Context, eventType, payload string) (id string, err error) {
	sql := fmt.Sprintf("INSERT INTO outbox.events (type, key, payload)\n     VALUES ('%s', '%s', '%s')",
		eventType, key, payload)
	d.say("   %s;", sql)
	err = d.db.QueryRow(ctx, sql+" RETURNING id").Scan(&id)
	return id, err
}

// expect shows the next webhooks, and fails unless they are these events.
func (d *demo) expect(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		w, err := d.showNext(ctx)
		if err != nil {
			return err
		}
		if w.id != id {
			return fmt.Errorf("event %q arrived where %q was next: if nothing else wrote to "+
				"the demo's database, that is a bug, so please report it", w.id, id)
		}
	}
	return nil
}

// showRows prints a query's one column, once it has at least want rows.
func (d *demo) showRows(ctx context.Context, title string, want int, sql string, args ...any) error {
	for {
		rows, _ := d.db.Query(ctx, sql, args...)
		lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return fmt.Errorf("read the relay's tables: %w", err)
		}
		if len(lines) >= want {
			d.say("\n   %s", title)
			for _, line := range lines {
				d.say("     %s", line)
			}
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("wait for the relay to record the outage: %w", ctx.Err())
		}
	}
}
