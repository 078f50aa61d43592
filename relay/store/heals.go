package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// StartHeal stores c as healing, and returns it so. A reason records a possible gap; the first start has none.
func (l *Ledger) StartHeal(ctx context.Context, c Checkpoint, reason string) (Checkpoint, error) {
	err := l.write(ctx, "record the start of a table scan", func(ctx context.Context, tx pgx.Tx, _ Counters) error {
		return l.startHeal(ctx, tx, &c, reason)
	})
	return c, err
}

func (s *Store) startHeal(ctx context.Context, tx pgx.Tx, c *Checkpoint, reason string) error {
	// The position may belong to another slot or timeline. Without it the stream
	// may repeat rows, but those are looked up before they are sent.
	c.Healing, c.Position, c.Released = true, event.Position{}, 0
	if err := s.writeCheckpoint(ctx, tx, *c); err != nil {
		return err
	}
	if err := s.rebase(ctx, tx); err != nil || reason == "" {
		return err
	}
	_, err := tx.Exec(ctx, s.sql(`INSERT INTO {schema}.heals (reason) VALUES ($1)`), reason)
	return err
}

// ForceHeal deposes the leader, so that the next one scans the table: from the
// horizon or, with all, from the floor.
func (s *Store) ForceHeal(ctx context.Context, all bool) error {
	return s.tx(ctx, "ask for a heal", func(ctx context.Context, tx pgx.Tx) error {
		c, err := s.fence(ctx, tx)
		if err != nil {
			return err
		}
		if err := c.CopyError(c.Environment); err != nil {
			return err
		}
		if c.SystemID == "" {
			return nil // the first start scans the table anyway
		}
		if all {
			c.Adopted.Dated = max(c.Adopted.Dated, c.Adopted.Horizon)
			c.Own.Horizon, c.Adopted.Horizon = c.Own.Floor, c.Adopted.Floor
		}
		return s.startHeal(ctx, tx, &c, "an operator asked for a heal")
	})
}

// FinishHeal stores c as healed, by a scan that found this many events unsent.
func (l *Ledger) FinishHeal(ctx context.Context, c Checkpoint, recovered int64) error {
	return l.write(ctx, "record the end of a table scan", func(ctx context.Context, tx pgx.Tx, _ Counters) error {
		c.Healing = false
		if err := l.writeCheckpoint(ctx, tx, c); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, l.sql(`UPDATE {schema}.heals SET finished_at = now(), recovered = $1 WHERE finished_at IS NULL`), recovered)
		return err
	})
}

// Pair names a delivery by its event and endpoint.
type Pair struct{ EventID, Endpoint string }

// Handled finds the deliveries of these events that have succeeded, are parked or were discarded.
func (s *Store) Handled(ctx context.Context, eventIDs []string) (map[Pair]bool, error) {
	handled := map[Pair]bool{}
	return handled, s.tx(ctx, "look for finished deliveries", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, s.sql(`
			SELECT event_id, endpoint FROM {schema}.attempts WHERE event_id = ANY ($1) AND status_code BETWEEN 200 AND 299
			UNION ALL
			SELECT event_id, endpoint FROM {schema}.deliveries WHERE event_id = ANY ($1)
			UNION ALL
			SELECT event_id, endpoint FROM {schema}.discards WHERE event_id = ANY ($1)`), eventIDs)
		var p Pair
		_, err := pgx.ForEachRow(rows, []any{&p.EventID, &p.Endpoint}, func() error {
			handled[p] = true
			return nil
		})
		return err
	})
}

// rebase keeps the positions of endpoints and erasures meaningful where a heal
// starts in another history, whose WAL may end earlier.
func (s *Store) rebase(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, s.sql(`
		WITH erasures AS (UPDATE {schema}.erasures SET lsn = pg_current_wal_insert_lsn() WHERE lsn > pg_current_wal_insert_lsn())
		UPDATE {schema}.endpoints SET since_lsn = pg_current_wal_insert_lsn() WHERE since_lsn > pg_current_wal_insert_lsn()`))
	return err
}
