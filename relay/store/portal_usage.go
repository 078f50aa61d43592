package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Allowance is how often a tenant may do something in a window, which its first use opens.
type Allowance struct {
	Action string
	Most   int
	Per    time.Duration
}

// Spend takes one use of an allowance. If none is left, it returns the time until there is.
func (s *Store) Spend(ctx context.Context, tenant string, a Allowance) (wait time.Duration, err error) {
	digest := DigestOf("tenant", tenant)
	err = s.tx(ctx, "count the use of the portal", func(ctx context.Context, tx pgx.Tx) error {
		// Racing requests queue on the row's lock. One that is refused writes no row.
		tag, err := tx.Exec(ctx, s.sql(`
			INSERT INTO {schema}.portal_usage AS u (tenant, action, used, ends_at) VALUES ($1, $2, 1, now() + $4::interval)
			ON CONFLICT (tenant, action) DO UPDATE SET
				used = CASE WHEN u.ends_at <= now() THEN 1 ELSE u.used + 1 END,
				ends_at = CASE WHEN u.ends_at <= now() THEN excluded.ends_at ELSE u.ends_at END
			WHERE u.ends_at <= now() OR u.used < $3`), digest[:], a.Action, a.Most, a.Per)
		if err != nil {
			return err
		}
		if tag.RowsAffected() == 0 {
			return tx.QueryRow(ctx, s.sql(`SELECT ends_at - now() FROM {schema}.portal_usage WHERE tenant = $1 AND action = $2`),
				digest[:], a.Action).Scan(&wait)
		}
		// Each use adds one row at most, so this keeps up.
		_, err = tx.Exec(ctx, s.sql(`DELETE FROM {schema}.portal_usage WHERE (tenant, action) IN (
			SELECT tenant, action FROM {schema}.portal_usage WHERE ends_at <= now() LIMIT 100 FOR UPDATE SKIP LOCKED)`))
		return err
	})
	return wait, err
}
