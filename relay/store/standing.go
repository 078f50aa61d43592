package store

import (
	"context"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Standing is what the leader has learnt of an endpoint.
type Standing struct {
	Name     string
	ID       int64
	Revision int64 // at which it learnt it

	Problem                string
	FailingSince, FailedAt time.Time
	// Disable is a reason to disable it, or empty. It is void if a command has changed the endpoint since.
	Disable string
	// Events tell operators of it.
	Events []event.Event
}

// SaveStandings stores standings, together with their events.
func (l *Ledger) SaveStandings(ctx context.Context, standings []Standing) error {
	return l.change(ctx, "record the state of endpoints", func(ctx context.Context, c *Change) error {
		// The leader's commits wait for this one, so it must not wait for the application's table.
		if _, err := c.Exec(ctx, `SET LOCAL lock_timeout = '200ms'`); err != nil {
			return err
		}
		var events []event.Event
		for _, s := range standings {
			applied, err := c.saveStanding(ctx, s)
			if err != nil {
				return err
			}
			if applied {
				events = append(events, s.Events...)
			}
		}
		return l.copyRows(ctx, c.Tx, "events", []string{"type", "key", "tenant", "payload"}, len(events), func(i int) []any {
			e := &events[i]
			if !holdsAnyText(c.Tx) {
				e.Payload = []byte(toASCII(string(e.Payload)))
			}
			return []any{e.Type, e.Key, orNull(e.Tenant), e.Payload}
		})
	})
}

func (c *Change) saveStanding(ctx context.Context, s Standing) (applied bool, err error) {
	if s.Disable == "" {
		tag, err := c.Exec(ctx, c.sql(`UPDATE {schema}.endpoints SET problem = $3, failing_since = $4, failed_at = $5 WHERE name = $1 AND id = $2`),
			s.Name, s.ID, s.Problem, orNull(s.FailingSince), orNull(s.FailedAt))
		return tag.RowsAffected() > 0, err
	}
	// Whatever the leader has not yet routed lies past the horizon.
	tag, err := c.Exec(ctx, c.sql(`
		UPDATE {schema}.endpoints SET state = 'disabled', reason = $3, revision = $4, disabled_at = coalesce(disabled_at, now()),
			missed_xid = least(missed_xid, (SELECT horizon FROM {schema}.checkpoint)), failing_since = NULL, failed_at = NULL
		WHERE name = $1 AND revision = $2 AND (state = 'active' OR reason = $5)`), s.Name, s.Revision, s.Disable, c.revise(), ReasonPortal)
	return tag.RowsAffected() > 0, err
}

// KillPending makes some of a disabled endpoint's pending deliveries dead, and reports whether any may be left.
func (s *Store) KillPending(ctx context.Context, name string) (more bool, err error) {
	err = s.change(ctx, "end a disabled endpoint's deliveries", func(ctx context.Context, c *Change) error {
		// Each key from its end, so that a resume halfway finds its order whole.
		for _, pending := range []string{`seq IS NOT NULL ORDER BY key_hash DESC, seq DESC`, `state = 'pending' AND NOT blocked ORDER BY next_attempt_at`} {
			tag, err := c.Exec(ctx, s.sql(`
				UPDATE {schema}.deliveries SET state = 'dead', dead_since = now(), next_attempt_at = NULL, last_seq = seq, seq = NULL,
					blocked = false, last_error = 'the endpoint was disabled: ' || e.reason, last_cause = 'disabled'
				FROM {schema}.endpoints e
				WHERE e.name = $1 AND e.state = 'disabled'
					AND deliveries.ctid = ANY (ARRAY(SELECT ctid FROM {schema}.deliveries WHERE endpoint = $1 AND `+pending+` LIMIT $2))`), name, ChunkRows)
			if more = tag.RowsAffected() == ChunkRows; more || err != nil {
				return err
			}
		}
		return nil
	})
	return more, err
}
