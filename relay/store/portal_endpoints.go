package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// Reasons for a pause that a tenant may end or finish by itself.
const (
	ReasonPortal     = "its tenant paused it in the portal"
	ReasonCatchingUp = "it is catching up; if that was interrupted, resume it again"
	ReasonRemoving   = "its removal was begun: `outbox-relay endpoints remove` finishes it"
)

// inPortal picks the endpoints of the tenant $1 that its portal shows. One that takes operator events is the operator's.
const inPortal = `tenant = $1 AND ',' || types NOT LIKE '%,outbox.%'`

// MostCounted is where the portal stops counting an endpoint's deliveries.
const MostCounted = 1000

// PortalEndpoint is an endpoint with a glance at its work.
type PortalEndpoint struct {
	Name, URL, Types string
	ID               int64
	State            State
	Reason, Problem  string
	Shown            Shown
	Sealed           []byte

	CreatedAt    time.Time
	FailingSince *time.Time
	// Pending and Dead stop at MostCounted.
	Pending, Dead int
	// LastAt is the time of its latest attempt, or nil.
	LastAt *time.Time
	LastOK bool
}

// PortalEndpoints reads a tenant's endpoint of this name or, with none, up to limit of them after a name.
func (s *Store) PortalEndpoints(ctx context.Context, tenant, name, after string, limit int) (found []PortalEndpoint, err error) {
	err = s.tx(ctx, "read the tenant's endpoints", func(ctx context.Context, tx pgx.Tx) error {
		// Each order is one that only the right index gives.
		count := func(where, order string) string {
			return `(SELECT count(*) FROM (SELECT FROM {schema}.deliveries WHERE endpoint = e.name AND ` + where + ` ORDER BY ` + order + ` LIMIT $5) d)`
		}
		rows, _ := tx.Query(ctx, s.sql(`
			SELECT name, url, types, id, state, reason, problem, settings, sealed, created_at, failing_since,
				least($5, `+count(`state = 'pending' AND NOT blocked`, `next_attempt_at, parcel`)+` +
					(SELECT count(*) FILTER (WHERE blocked) FROM (
						SELECT blocked FROM {schema}.deliveries WHERE endpoint = e.name AND seq IS NOT NULL ORDER BY key_hash, seq LIMIT $5) d)),
				(SELECT count(*) FROM (SELECT FROM {schema}.deliveries WHERE endpoint >= e.name AND endpoint <= e.name AND state = 'dead'
					ORDER BY endpoint, parcel LIMIT $5) d),
				last.started_at, (last.status_code / 100 = 2) IS TRUE
			FROM (SELECT * FROM {schema}.endpoints WHERE `+inPortal+` AND ($2 = '' OR name = $2) AND name > $3 ORDER BY name LIMIT $4) e
			LEFT JOIN LATERAL (
				SELECT started_at, status_code FROM {schema}.attempts WHERE endpoint >= e.name AND endpoint <= e.name
				ORDER BY endpoint DESC, started_at DESC LIMIT 1) last ON last.started_at >= e.created_at
			ORDER BY name`), tenant, name, after, limit, MostCounted)
		found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[PortalEndpoint])
		return err
	})
	return found, err
}

// ErrFull means that a tenant has all the endpoints that it may.
var ErrFull = errors.New("the tenant has too many endpoints")

// AddPortalEndpoint stores a draft unless its tenant has most already. It counts under the lock that every writer of endpoints takes.
func (s *Store) AddPortalEndpoint(ctx context.Context, d Draft, most int) error {
	return s.change(ctx, "add the endpoint", func(ctx context.Context, c *Change) error {
		var full bool
		err := c.QueryRow(ctx, s.sql(`SELECT count(*) >= $2 FROM {schema}.endpoints WHERE `+inPortal), d.Tenant, most).Scan(&full)
		if err != nil {
			return err
		}
		if full {
			return ErrFull
		}
		return c.saveEndpoints(ctx, []Draft{d})
	})
}

// SwitchPortalEndpoint pauses or activates an endpoint for its tenant. It leaves alone, and
// reports false for, one that is disabled or that anyone else has paused.
func (s *Store) SwitchPortalEndpoint(ctx context.Context, name string, id int64, to State) (switched bool, err error) {
	err = s.change(ctx, "change the endpoint's state", func(ctx context.Context, c *Change) error {
		tag, err := c.Exec(ctx, s.sql(`
			UPDATE {schema}.endpoints SET state = $3, reason = CASE WHEN $3 = 'paused' THEN $4 ELSE '' END, revision = $5
			WHERE name = $1 AND id = $2 AND (state = 'active' OR reason = $4)`), name, id, to, ReasonPortal, c.revise())
		switched = tag.RowsAffected() > 0
		return err
	})
	return switched, err
}
