package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Audience is the endpoints that an event's verdicts are about.
type Audience struct {
	Endpoints []Endpoint
	// MissedFrom has, for each that is disabled or catching up, the first transaction that it may have missed.
	MissedFrom map[string]int64
	Others     int // the endpoints left out
}

// Audience reads the named endpoints and, unless tenant is nil, those that may
// get that tenant's events. If no more than few are left, it reads those too.
func (s *Store) Audience(ctx context.Context, names []string, tenant *string, few int) (a Audience, err error) {
	a.MissedFrom = map[string]int64{}
	err = s.tx(ctx, "read the endpoints", func(ctx context.Context, tx pgx.Tx) error {
		// A bitmap joins the index of names to that of tenants.
		if _, err := tx.Exec(ctx, countingScan+`; SET LOCAL enable_bitmapscan = on`); err != nil {
			return err
		}
		const concerned = `(name = ANY ($1) OR $2::text IS NOT NULL AND (tenant IS NULL OR tenant = $2))`
		err := tx.QueryRow(ctx, s.sql(`
			SELECT (SELECT count(*) FROM {schema}.endpoints) - count(*),
				coalesce(json_object_agg(name, coalesce(missed_xid, 0)) FILTER (WHERE disabled_at IS NOT NULL), '{}')
			FROM {schema}.endpoints WHERE `+concerned), names, tenant).Scan(&a.Others, &a.MissedFrom)
		if err != nil {
			return err
		}
		all := a.Others <= few
		if all {
			a.Others = 0
		}
		a.Endpoints, err = s.selectEndpoints(ctx, tx, `WHERE $3 OR `+concerned, names, tenant, all)
		return err
	})
	return a, err
}
