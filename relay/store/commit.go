package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Progress is what a commit stores in the checkpoint. Zero fields leave it as it is.
type Progress struct {
	Position event.Position
	Serial   int64
	Horizon  int64
}

// Batch is everything that one commit makes durable.
type Batch struct {
	Progress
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

// Commit writes b in one transaction.
func (l *Ledger) Commit(ctx context.Context, b *Batch) error {
	return l.write(ctx, "record deliveries", b.Progress, func(ctx context.Context, tx pgx.Tx) error {
		b.fitEncoding(tx)
		if err := l.markBlocked(ctx, tx, b); err != nil {
			return err
		}
		if err := l.insertDeliveries(ctx, tx, b.Parked); err != nil {
			return err
		}
		var changes pgx.Batch
		l.queueUpdates(&changes, b)
		l.queueDeletes(&changes, b.Delivered)
		l.queueUnblocks(&changes, b)
		if changes.Len() > 0 {
			if err := tx.SendBatch(ctx, &changes).Close(); err != nil {
				return err
			}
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

func (s *Store) insertAttempts(ctx context.Context, tx pgx.Tx, attempts []Attempt) error {
	columns := []string{"event_id", "endpoint", "attempt", "started_at", "duration_ms", "status_code", "error", "response"}
	row := make([]any, 0, len(columns))
	return s.copyRows(ctx, tx, "attempts", columns, len(attempts), func(i int) []any {
		a := &attempts[i]
		return append(row, a.EventID, a.Endpoint, a.Number, a.StartedAt, a.Duration.Milliseconds(),
			orNull(a.Status), orNull(a.Error), orNull(a.Response))
	})
}

func (s *Store) insertDeliveries(ctx context.Context, tx pgx.Tx, parked []Delivery) error {
	var parcels []*Delivery
	for i := range parked {
		if i == 0 || parked[i].Parcel != parked[i-1].Parcel {
			parcels = append(parcels, &parked[i])
		}
	}
	columns := []string{"id", "created_at", "type", "key", "tenant", "problem", "headers", "payload"}
	err := s.copyRows(ctx, tx, "parcels", columns, len(parcels), func(i int) []any {
		e := parcels[i].Event
		return []any{parcels[i].Parcel, orNull(e.CreatedAt), e.Type, e.Key, e.Tenant, e.Problem, e.Headers, e.Payload}
	})
	if err != nil {
		return err
	}
	columns = append([]string{"parcel", "endpoint", "event_id", "size"}, mutableColumns...)
	return s.copyRows(ctx, tx, "deliveries", columns, len(parked), func(i int) []any {
		d := &parked[i]
		return append([]any{d.Parcel, d.Endpoint, d.Event.ID, d.Event.Size()}, d.values()...)
	})
}

// queueUpdates changes rows by their id and never inserts, so a row that was
// discarded meanwhile stays gone.
func (s *Store) queueUpdates(changes *pgx.Batch, b *Batch) {
	if len(b.Joined)+len(b.Failed) == 0 {
		return
	}
	columns := make([][]any, 2+len(mutableColumns))
	for _, rows := range [][]Delivery{b.Joined, b.Failed} {
		for i := range rows {
			d := &rows[i]
			for c, v := range append([]any{d.Parcel, d.Endpoint}, d.values()...) {
				columns[c] = append(columns[c], v)
			}
		}
	}
	args := make([]any, len(columns))
	for c := range columns {
		args[c] = columns[c]
	}
	changes.Queue(s.sql(`
		UPDATE {schema}.deliveries d SET state = u.state, next_attempt_at = u.next_attempt_at, key_hash = u.key_hash,
			seq = u.seq, blocked = u.blocked, attempts = u.attempts, failures = u.failures, last_error = u.last_error,
			last_cause = u.last_cause
		FROM unnest($1::bigint[], $2::text[], $3::text[], $4::timestamptz[], $5::bigint[], $6::bigint[], $7::boolean[],
				$8::integer[], $9::integer[], $10::text[], $11::text[])
			AS u (parcel, endpoint, state, next_attempt_at, key_hash, seq, blocked, attempts, failures, last_error, last_cause),
			`+rowByID+`
		WHERE d.ctid = found.ctid`), args...)
}

// rowByID finds the delivery u by its primary key. OFFSET 0 keeps the planner
// from reading a whole index instead, as it would for a table that was empty
// when it was last analysed.
const rowByID = `LATERAL (SELECT ctid FROM {schema}.deliveries WHERE parcel = u.parcel AND endpoint = u.endpoint OFFSET 0) found`

func (s *Store) queueDeletes(changes *pgx.Batch, delivered []Delivery) {
	if len(delivered) == 0 {
		return
	}
	parcels, endpoints := make([]int64, len(delivered)), make([]string, len(delivered))
	for i, d := range delivered {
		parcels[i], endpoints[i] = d.Parcel, d.Endpoint
	}
	changes.Queue(s.sql(`
		DELETE FROM {schema}.deliveries WHERE ctid = ANY (ARRAY(
			SELECT found.ctid FROM unnest($1::bigint[], $2::text[]) AS u (parcel, endpoint), `+rowByID+`))`), parcels, endpoints)
	changes.Queue(s.sql(`
		DELETE FROM {schema}.parcels p
		WHERE id = ANY ($1) AND NOT EXISTS (SELECT FROM {schema}.deliveries WHERE parcel = p.id OFFSET 0)`), parcels)
}
