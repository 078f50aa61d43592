package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Reading is how far the relays have come.
type Reading struct {
	Now     time.Time
	Running bool   // some relay leads
	Waiting string // why one can't go on, or empty
	// CaughtUp means that the slot has passed all that is written. The stored horizon may not show it.
	CaughtUp bool
}

// Reading reads it.
func (s *Store) Reading(ctx context.Context) (r Reading, err error) {
	err = s.tx(ctx, "read the status", func(ctx context.Context, tx pgx.Tx) error {
		return tx.QueryRow(ctx, s.sql(`
			SELECT now(), EXISTS (`+lockHolder+`), waiting, CASE WHEN healing OR pg_is_in_recovery() THEN false
				ELSE (active AND confirmed_flush_lsn >= pg_current_wal_insert_lsn()) IS TRUE END
			FROM {schema}.leadership, `+checkpointAndSlot), s.LeaderLock()).Scan(&r.Now, &r.Running, &r.Waiting, &r.CaughtUp)
	})
	return r, err
}

// PastAttempt is what can be shown of a row of attempts.
type PastAttempt struct {
	Attempt    int       `json:"attempt"`
	StartedAt  time.Time `json:"started_at"`
	DurationMS int       `json:"duration_ms"`
	StatusCode *int      `json:"status_code"`
	Error      *string   `json:"error"`
	Response   *string   `json:"response"`

	Endpoint string `json:"-"`
	Writer   int64  `json:"-"`
}

// Succeeded reports whether the endpoint accepted it.
func (a PastAttempt) Succeeded() bool { return a.StatusCode != nil && *a.StatusCode/100 == 2 }

// PastDiscard is a row of discards.
type PastDiscard struct {
	Endpoint string
	At       time.Time
	Writer   int64
}

// Trail is all that the relay has recorded of one event.
type Trail struct {
	Unfinished []Unfinished
	Attempts   []PastAttempt // oldest first
	Discards   []PastDiscard
}

// Trail reads an event's trail. The deliveries come first, so that one that finishes meanwhile is not missed.
func (s *Store) Trail(ctx context.Context, eventID string) (t Trail, err error) {
	if t.Unfinished, err = s.unfinished(ctx, `event_id = $1`, eventID); err != nil {
		return t, err
	}
	err = s.tx(ctx, "read the event's attempts", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, s.sql(`SELECT attempt, started_at, duration_ms, status_code, error, response, endpoint, `+rowWriter+`
			FROM {schema}.attempts WHERE event_id = $1 ORDER BY started_at + '0', attempt`), eventID)
		if t.Attempts, err = pgx.CollectRows(rows, pgx.RowToStructByPos[PastAttempt]); err != nil {
			return err
		}
		rows, _ = tx.Query(ctx, s.sql(`SELECT endpoint, discarded_at, `+rowWriter+` FROM {schema}.discards WHERE event_id = $1`), eventID)
		t.Discards, err = pgx.CollectRows(rows, pgx.RowToStructByPos[PastDiscard])
		return err
	})
	return t, err
}

// Parcel reads the relay's copy of an event, with the first payloadBytes of a payload of that size. It is nil if there is no longer one.
func (s *Store) Parcel(ctx context.Context, id int64, eventID string, payloadBytes int) (e *event.Event, size int, err error) {
	e = &event.Event{ID: eventID}
	err = s.tx(ctx, "read the event's parcel", func(ctx context.Context, tx pgx.Tx) error {
		return tx.QueryRow(ctx, s.sql(`
			SELECT created_at, deliver_at, type, key, tenant, problem, headers, substring(payload FOR $2::int), length(payload)
			FROM {schema}.parcels WHERE id = $1`), id, payloadBytes).
			Scan((*zeronull.Timestamptz)(&e.CreatedAt), (*zeronull.Timestamptz)(&e.DeliverAt), &e.Type, &e.Key, &e.Tenant, &e.Problem, &e.Headers, &e.Payload, &size)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, 0, nil
	}
	return e, size, err
}

// Erased reports whether an erasure covers the event, which this transaction wrote.
func (s *Store) Erased(ctx context.Context, e *event.Event, writer int64) (erased bool, err error) {
	err = s.tx(ctx, "read the erasures", func(ctx context.Context, tx pgx.Tx) error {
		d := Digests(e)
		return tx.QueryRow(ctx, s.sql(`SELECT EXISTS (SELECT FROM {schema}.erasures WHERE xid > $1 AND digest IN ($2, $3, $4))`),
			writer, d[0][:], d[1][:], d[2][:]).Scan(&erased)
	})
	return erased, err
}
