package store

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// No index says which parcels and attempts have lost their row of the events
// table, and usually none has. So a read examines a fixed number, and says how far it came.

// EventFilter chooses events. A zero field chooses all.
type EventFilter struct {
	Tenant, Key, Type string
	Since             time.Time
}

// inIndexOrder runs a query that an index must put in order, whatever the statistics say.
func (s *Store) inIndexOrder(ctx context.Context, doing, query string, args, into []any, each func() error) error {
	return s.tx(ctx, doing, func(ctx context.Context, tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SET LOCAL enable_sort = off`); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, s.sql(query), args...)
		_, err := pgx.ForEachRow(rows, into, each)
		return err
	})
}

// ParcelsWithoutRow finds the events that only a parcel describes, each by its latest.
func (s *Store) ParcelsWithoutRow(ctx context.Context, f EventFilter, after event.Mark, examine int) (found event.Stretch, err error) {
	var e event.Summary
	var listed bool
	err = s.inIndexOrder(ctx, "list the parcels", `
		SELECT p.id, found.event_id IS NOT NULL, coalesce(found.event_id, ''), coalesce(found.type, ''), coalesce(found.key, ''), p.tenant, found.at
		FROM (
			SELECT id, created_at, type, key, tenant FROM {schema}.parcels
			WHERE id < $1 AND ($2 = '' OR tenant <> '' AND tenant = $2)
				AND ($3 = '' OR key <> '' AND hashtextextended(key, 0) = hashtextextended($3, 0) AND key = $3)
			ORDER BY id DESC LIMIT $5) p
		LEFT JOIN LATERAL (
			SELECT event_id, p.type, p.key, coalesce(p.created_at, (SELECT min(started_at + '0') FROM {schema}.attempts WHERE event_id = d.event_id)) AS at
			FROM (SELECT event_id FROM {schema}.deliveries WHERE parcel = p.id LIMIT 1) d
			WHERE ($4 = '' OR p.type = $4) AND CASE WHEN EXISTS (SELECT FROM {schema}.events WHERE id = d.event_id OFFSET 0) THEN false
				ELSE NOT EXISTS (SELECT FROM {schema}.deliveries WHERE event_id = d.event_id AND parcel + 0 > p.id OFFSET 0) END
			OFFSET 0) found ON true`,
		[]any{cmp.Or(after.N, math.MaxInt64), f.Tenant, f.Key, f.Type, examine},
		[]any{&e.Mark.N, &listed, &e.ID, &e.Type, &e.Key, &e.Tenant, (*zeronull.Timestamptz)(&e.At)}, func() error {
			if listed && !e.At.Before(f.Since) {
				found.Found = append(found.Found, e)
			}
			if examine--; examine == 0 {
				found.Reached = new(e.Mark)
			}
			return nil
		})
	return found, err
}

// AttemptsWithoutRow finds the events of which only attempts are left, each by its first.
// A mark is a time, and how many attempts of just that time have been read.
func (s *Store) AttemptsWithoutRow(ctx context.Context, f EventFilter, after event.Mark, examine int) (found event.Stretch, err error) {
	if f.Tenant != "" || f.Key != "" || f.Type != "" {
		return found, nil // an attempt has none of these
	}
	var until any
	if after.N > 0 {
		until = time.UnixMicro(after.Micros)
	}
	e := event.Summary{Mark: after}
	var listed bool
	err = s.inIndexOrder(ctx, "list the attempts", `
		SELECT started_at, event_id, CASE WHEN `+eventRemains+` THEN false ELSE
			NOT EXISTS (SELECT FROM {schema}.deliveries WHERE event_id = r.event_id OFFSET 0) AND
			NOT EXISTS (SELECT FROM {schema}.attempts WHERE event_id = r.event_id AND (started_at + '0', ctid) < (r.started_at, r.address) OFFSET 0) END
		FROM (
			SELECT started_at, event_id, ctid AS address FROM {schema}.attempts WHERE started_at BETWEEN $1 AND coalesce($2::timestamptz, 'infinity')
			ORDER BY started_at DESC OFFSET $3 LIMIT $4) r`,
		[]any{f.Since, until, after.N, examine}, []any{&e.At, &e.ID, &listed}, func() error {
			if e.Mark.Micros != e.At.UnixMicro() {
				e.Mark = event.Mark{Micros: e.At.UnixMicro()}
			}
			if e.Mark.N++; listed {
				found.Found = append(found.Found, e)
			}
			if examine--; examine == 0 {
				found.Reached = new(e.Mark)
			}
			return nil
		})
	return found, err
}
