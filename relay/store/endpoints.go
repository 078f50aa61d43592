package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// Route is what decides which events an endpoint collects, and in what order.
type Route struct {
	Name    string
	Types   endpoint.Patterns
	Ordered bool
}

// Routes lists the endpoints.
func (s *Store) Routes(ctx context.Context) (routes []Route, err error) {
	err = s.tx(ctx, "read the endpoints", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, s.sql(`SELECT name, types, ordered FROM {schema}.endpoints ORDER BY name`))
		routes, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (r Route, err error) {
			var types string
			if err = row.Scan(&r.Name, &types, &r.Ordered); err == nil {
				r.Types, err = endpoint.ParsePatterns(types)
			}
			return r, err
		})
		return err
	})
	return routes, err
}

// SaveDefault records the default endpoint as the leader knows it. Nil pauses
// it, so that it collects deliveries while its variables are gone.
func (l *Ledger) SaveDefault(ctx context.Context, ep *endpoint.Endpoint) error {
	return l.write(ctx, "record the default endpoint", Progress{}, func(ctx context.Context, tx pgx.Tx) (err error) {
		if ep == nil {
			_, err = tx.Exec(ctx, l.sql(`UPDATE {schema}.endpoints SET state = 'paused' WHERE name = $1`), endpoint.DefaultName)
			return err
		}
		_, err = tx.Exec(ctx, l.sql(`
			INSERT INTO {schema}.endpoints (name, url, dialect, state, types, ordered) VALUES ($1, $2, $3, 'active', $4, $5)
			ON CONFLICT (name) DO UPDATE SET url = $2, dialect = $3, state = 'active', types = $4, ordered = $5`),
			ep.Name, ep.Origin(), string(ep.Dialect), ep.Types.String(), ep.Ordered)
		return err
	})
}
