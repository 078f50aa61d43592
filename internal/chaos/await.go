package chaos

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

// patience is how long a wait may make no headway before it counts as a stall.
// Faults can pile up, and some take the relay 20 seconds each to notice.
const patience = 90 * time.Second

const fromSlot = ` FROM pg_replication_slots WHERE slot_type = 'logical'`

// await polls until nothing is left to do.
func (r *run) await(ctx context.Context, what string, left func() (int64, error)) error {
	least, since := int64(math.MaxInt64), time.Now()
	for {
		asked := time.Now()
		n, err := left()
		if err == nil {
			err = r.checkAlive()
		}
		switch {
		case err != nil:
			return fmt.Errorf("wait for %s: %w", what, err)
		case n <= 0:
			return nil
		case n < least:
			least, since = n, time.Now()
		case time.Since(since) > patience:
			return fmt.Errorf("stalled: waited %s for %s, with no headway", patience, what)
		}
		if err := sleep(ctx, 25*time.Millisecond+2*time.Since(asked)); err != nil {
			return fmt.Errorf("wait for %s, with %d to go: %w", what, n, err)
		}
	}
}

// awaitZero polls a query that says how much is left.
func (r *run) awaitZero(ctx context.Context, server *pgtemp.Server, what, query string, args ...any) error {
	return connected(ctx, server, func(conn *pgx.Conn) error {
		return r.await(ctx, what, func() (left int64, err error) {
			err = conn.QueryRow(ctx, query, args...).Scan(&left)
			return left, err
		})
	})
}

// awaitPosition waits for a position on server to pass what the primary has written so far.
func (r *run) awaitPosition(ctx context.Context, server *pgtemp.Server, what, position string) error {
	// A commit of our own, so that no position from before this call will do.
	target, err := queryValue[string](ctx, r.db.server, `SELECT pg_logical_emit_message(true, 'chaos', '')::text`)
	if err != nil {
		return err
	}
	return r.awaitZero(ctx, server, what, `SELECT ($1::text::pg_lsn - coalesce(`+position+`, '0/0'))::bigint`, target)
}

// awaitSlot waits until a leader streams, and has made durable all that is committed.
func (r *run) awaitSlot(ctx context.Context) error {
	// A new slot is ahead from the start, but means nothing until its heal is done.
	return r.awaitPosition(ctx, r.db.server, "the slot to move",
		`(SELECT confirmed_flush_lsn`+fromSlot+` AND NOT (SELECT healing FROM outbox.checkpoint))`)
}

// awaitRecovery ends the faults that are open.
func (r *run) awaitRecovery(ctx context.Context) error {
	err := r.awaitSlot(ctx)
	r.endFaults()
	return err
}

// awaitDeliveries also waits until nothing written so far is parked. Without
// it, the next restart or event would hide a relay that has forgotten a parked row.
func (r *run) awaitDeliveries(ctx context.Context) error {
	next := txName(r.writers.begun.Load() + 1)
	if err := r.awaitRecovery(ctx); err != nil {
		return err
	}
	r.writers.resting.Store(true)
	defer r.writers.resting.Store(false)
	return r.awaitZero(ctx, r.db.server, "parked deliveries to be sent", `SELECT count(*) FROM outbox.deliveries WHERE event_id < $1`, next)
}

// awaitEvents waits until the writers have committed n events.
func (r *run) awaitEvents(ctx context.Context, n int) error {
	err := r.await(ctx, "the writers", func() (int64, error) { return int64(n) - r.writers.committed.Load(), nil })
	if last := r.writers.lastError.Load(); err != nil && last != nil {
		return fmt.Errorf("%w; their last error was: %w", err, *last)
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err()
}
