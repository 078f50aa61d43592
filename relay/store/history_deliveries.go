package store

import (
	"context"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Unfinished is what can be shown of a row of deliveries.
type Unfinished struct {
	EventID       string     `json:"event_id"`
	Endpoint      string     `json:"endpoint"`
	Type          string     `json:"type"`
	State         string     `json:"state"`
	Attempts      int        `json:"attempts"`
	NextAttemptAt *time.Time `json:"next_attempt_at"`
	DeadSince     *time.Time `json:"dead_since"`
	// Behind is the event at the head of its key's order, if that is another.
	Behind    *string `json:"behind"`
	LastError *string `json:"last_error"`

	Parcel int64 `json:"-"`
}

// Mark is where a listing goes on after the row.
func (u Unfinished) Mark() event.Mark {
	m := event.Mark{N: u.Parcel, ID: u.Endpoint}
	if u.DeadSince != nil {
		m.Micros = u.DeadSince.UnixMicro()
	}
	return m
}

func (s *Store) unfinished(ctx context.Context, where string, args ...any) ([]Unfinished, error) {
	found := []Unfinished{}
	var u Unfinished
	err := s.inIndexOrder(ctx, "list the deliveries", `
		SELECT event_id, endpoint, coalesce((SELECT type FROM {schema}.parcels WHERE id = d.parcel), ''), state, attempts, next_attempt_at, dead_since,
			CASE WHEN blocked THEN (SELECT event_id FROM {schema}.deliveries
				WHERE endpoint = d.endpoint AND key_hash = d.key_hash AND seq IS NOT NULL ORDER BY seq LIMIT 1) END, last_error, parcel
		FROM {schema}.deliveries d WHERE `+where, args,
		[]any{&u.EventID, &u.Endpoint, &u.Type, &u.State, &u.Attempts, &u.NextAttemptAt, &u.DeadSince, &u.Behind, &u.LastError, &u.Parcel}, func() error {
			found = append(found, u)
			return nil
		})
	return found, err
}

// ListDeliveries lists an endpoint's deliveries, or with an empty name everyone's, newest first.
// Each order is one that only the right index gives.
func (s *Store) ListDeliveries(ctx context.Context, name string, dead bool, after event.Mark, limit int) ([]Unfinished, error) {
	switch {
	case dead && name != "":
		return s.unfinished(ctx, `state = 'dead' AND endpoint >= $1 AND endpoint <= $1 AND ($2::bigint = 0 OR (endpoint, parcel) < ($1, $2))
			ORDER BY endpoint DESC, parcel DESC LIMIT $3`, name, after.N, limit)
	case dead:
		return s.unfinished(ctx, `state = 'dead' AND ($2::bigint = 0 OR (dead_since, parcel, endpoint) < ($1, $2, $3))
			ORDER BY dead_since DESC, parcel DESC, endpoint DESC LIMIT $4`, time.UnixMicro(after.Micros), after.N, after.ID, limit)
	}
	parcels, err := s.fewParcels(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.unfinished(ctx, `($1 = '' OR endpoint = $1) AND ($5::bigint[] IS NULL OR parcel = ANY ($5))
		AND ($2::bigint = 0 OR (parcel, endpoint) < ($2, $3))
		ORDER BY parcel DESC, endpoint DESC LIMIT $4`, name, after.N, after.ID, limit, parcels)
}

// fewParcels lists the parcels of an endpoint's deliveries. It is nil if there are many, or no name.
// No index has an endpoint's rows by age, and a few are slow to find among everyone's.
func (s *Store) fewParcels(ctx context.Context, name string) ([]int64, error) {
	const few = 2000
	if name == "" {
		return nil, nil
	}
	pending, dead := firstWork(few+1, "endpoint = $1")
	parcels, err := column[int64](ctx, s, "list the deliveries", pending+` UNION ALL `+dead, name)
	if len(parcels) > few {
		return nil, err
	}
	return parcels, err
}

// NextDue lists an endpoint's pending deliveries that wait behind no other, the soonest first.
func (s *Store) NextDue(ctx context.Context, name string, after event.Mark, limit int) ([]Unfinished, error) {
	return s.unfinished(ctx, `state = 'pending' AND NOT blocked AND endpoint >= $1 AND endpoint <= $1
		AND ($3::bigint = 0 OR (endpoint, next_attempt_at, parcel) > ($1, $2, $3))
		ORDER BY endpoint, next_attempt_at, parcel LIMIT $4`, name, time.UnixMicro(after.Micros), after.N, limit)
}
