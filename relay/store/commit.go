package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Batch is everything that one commit makes durable.
type Batch struct {
	// These go in the checkpoint. Zero leaves it as it is.
	Position event.Position
	Serial   int64
	Horizon  int64
	Unrouted int

	Now      time.Time
	Attempts []Attempt

	// Parked are new rows. Those of one parcel are adjacent.
	Parked []Delivery
	// Joined are rows that now take the last place in their key's order.
	Joined []Delivery
	// Failed are rows whose latest attempt failed.
	Failed []Delivery
	// Delivered are rows to delete.
	Delivered []Delivery
}

// Commit writes a batch in one transaction. The batch is built under the
// checkpoint's lock, given the last serial and any revisions after known, so
// it can't bring back what a command has removed.
func (l *Ledger) Commit(ctx context.Context, known int64, build func(serial int64, r *Revisions) *Batch) error {
	return l.write(ctx, "record deliveries", func(ctx context.Context, tx pgx.Tx, c Counters) error {
		r, err := l.revisions(ctx, tx, known, c.Revision)
		if err != nil {
			return err
		}
		b := build(c.Serial, r)
		b.fitEncoding(tx)
		if b.Joined, err = l.stillUnordered(ctx, tx, b.Joined); err != nil {
			return err
		}
		if err := l.markBlocked(ctx, tx, b.Parked, b.Joined); err != nil {
			return err
		}
		if err := l.insertDeliveries(ctx, tx, b.Parked); err != nil {
			return err
		}
		var changes pgx.Batch
		changes.Queue(l.sql(`
			UPDATE {schema}.checkpoint SET
				lsn = CASE WHEN $2::bigint > 0 THEN $1::text::pg_lsn ELSE lsn END, ordinal = CASE WHEN $2 > 0 THEN $2 ELSE ordinal END,
				serial = greatest(serial, $3), horizon = greatest(horizon, $4), adopted_horizon = greatest(adopted_horizon, $4),
				unrouted = unrouted + $5, written_by = DEFAULT
			WHERE ctid = (SELECT ctid FROM {schema}.checkpoint`+newestFirst+`)`),
			b.Position.LSN.String(), b.Position.Ordinal, b.Serial, b.Horizon, b.Unrouted)
		l.queueActivity(&changes, b.Attempts)
		left := l.queueOutcomes(&changes, b)
		if err := tx.SendBatch(ctx, &changes).Close(); err != nil {
			return err
		}
		if err := l.unblockAfter(ctx, tx, left, b.Now); err != nil {
			return err
		}
		return l.insertAttempts(ctx, tx, b.Attempts)
	})
}

// copyRows loads n rows into one of the relay's tables.
func (s *Store) copyRows(ctx context.Context, tx pgx.Tx, table string, columns []string, n int, row func(i int) []any) error {
	if n == 0 {
		return nil
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{s.schema, table}, columns,
		pgx.CopyFromSlice(n, func(i int) ([]any, error) { return row(i), nil }))
	return err
}

// insertDeliveries stores new rows with their parcels. Those of one parcel must be adjacent.
func (s *Store) insertDeliveries(ctx context.Context, tx pgx.Tx, parked []Delivery) error {
	var parcels []*Delivery
	for i := range parked {
		if i == 0 || parked[i].Parcel != parked[i-1].Parcel {
			parcels = append(parcels, &parked[i])
		}
	}
	columns := []string{"id", "created_at", "deliver_at", "type", "key", "tenant", "problem", "headers", "payload"}
	err := s.copyRows(ctx, tx, "parcels", columns, len(parcels), func(i int) []any {
		e := parcels[i].Event
		return []any{parcels[i].Parcel, orNull(e.CreatedAt), orNull(e.DeliverAt), e.Type, e.Key, e.Tenant, e.Problem, e.Headers, e.Payload}
	})
	if err != nil {
		return err
	}
	columns = append([]string{"parcel", "endpoint", "event_id", "size", "unjudged"}, mutableColumns...)
	return s.copyRows(ctx, tx, "deliveries", columns, len(parked), func(i int) []any {
		d := &parked[i]
		return append([]any{d.Parcel, d.Endpoint, d.Event.ID, d.Event.Size(), d.Unjudged}, d.values()...)
	})
}
