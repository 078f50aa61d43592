package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// ListedAttempt is an attempt in an endpoint's list.
type ListedAttempt struct {
	EventID string `json:"event_id"`
	// Type is nil if the event's row is gone, or is in an adopted table.
	Type *string `json:"type"`
	PastAttempt
}

// Mark is where a listing goes on after the attempt.
func (a ListedAttempt) Mark() event.Mark {
	return event.Mark{Micros: a.StartedAt.UnixMicro(), ID: a.EventID, N: int64(a.Attempt)}
}

// attemptsExamined bounds the search for failures, which have no index of their own.
const attemptsExamined = 20_000

// ListAttempts lists up to limit of an endpoint's attempts since a time, newest first.
// It also returns where to go on, or nil if there are no more.
func (s *Store) ListAttempts(ctx context.Context, name string, since time.Time, failed bool, after event.Mark, limit int) ([]ListedAttempt, *event.Mark, error) {
	until := pgtype.Timestamptz{Time: time.UnixMicro(after.Micros), Valid: true}
	if after == (event.Mark{}) {
		until.InfinityModifier = pgtype.Infinity
	}
	found := []ListedAttempt{}
	var reached *event.Mark
	var a ListedAttempt
	var wanted, last bool
	// A range of one endpoint, so that only its index gives the order. The last row examined is returned even if it is not wanted.
	err := s.inIndexOrder(ctx, "list the attempts", `
		SELECT event_id, (SELECT type FROM {schema}.events WHERE id = event_id), attempt, started_at, duration_ms, status_code, error, response, wanted, n = $7
		FROM (
			SELECT *, row_number() OVER (ROWS UNBOUNDED PRECEDING) AS n, NOT $6 OR (status_code / 100 = 2) IS NOT TRUE AS wanted FROM (
				SELECT * FROM {schema}.attempts
				WHERE endpoint >= $1 AND endpoint <= $1 AND (endpoint, started_at) >= ($1, $2) AND (endpoint, started_at) <= ($1, $3)
					AND started_at + '0' >= $2 AND (started_at + '0', event_id, attempt) < ($3, $4, $5::bigint)
				ORDER BY endpoint DESC, started_at DESC, event_id DESC, attempt DESC LIMIT $7) examined) numbered
		WHERE wanted OR n = $7 LIMIT $8`,
		[]any{name, since, until, after.ID, after.N, failed, attemptsExamined, limit + 1},
		[]any{&a.EventID, &a.Type, &a.Attempt, &a.StartedAt, &a.DurationMS, &a.StatusCode, &a.Error, &a.Response, &wanted, &last}, func() error {
			if len(found) == limit {
				reached = new(found[limit-1].Mark())
				return nil
			}
			if a.Endpoint = name; wanted {
				found = append(found, a)
			}
			if last {
				reached = new(a.Mark())
			}
			return nil
		})
	return found, reached, err
}
