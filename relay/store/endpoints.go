package store

import (
	"context"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// State is what an endpoint does with its events.
type State string

// The states.
const (
	Active   State = "active"   // it is sent them
	Paused   State = "paused"   // it collects them
	Disabled State = "disabled" // it misses them
)

// Endpoint is a row of the endpoints table, whose definition explains each field.
type Endpoint struct {
	Name     string
	ID       int64
	Revision int64
	Tenant   string // empty: all
	State    State
	Reason   string
	Problem  string
	Types    string
	Filter   string
	Ordered  bool
	Sealed   []byte

	CreatedAt    time.Time
	SinceLSN     pglogrepl.LSN
	SinceXID     *int64
	FailingSince *time.Time
	FailedAt     *time.Time
}

// Route parses the settings that choose the endpoint's events.
func (e Endpoint) Route() (endpoint.Route, error) {
	return endpoint.ParseRoute(e.Tenant, e.Types, e.Filter)
}

// Existed reports whether the endpoint was there for a row of the table, given
// its transaction and its time, which may be zero. In doubt it was.
func (e Endpoint) Existed(xid int64, createdAt time.Time) bool {
	if e.SinceXID != nil {
		return xid >= *e.SinceXID
	}
	return createdAt.IsZero() || !createdAt.Before(e.CreatedAt)
}

// uncommittedXID is a since_xid for now: no transaction of this database below it is still open.
// It is a bound and not a list, since a row written under a savepoint has an id that no snapshot names.
const uncommittedXID = `(SELECT least(txid_snapshot_xmax(s), (
		SELECT min(xid) FROM txid_snapshot_xip(s) xid WHERE (xid & 4294967295)::text IN (
			SELECT backend_xid::text FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
			UNION ALL SELECT transaction::text FROM pg_prepared_xacts WHERE database = current_database())))
	FROM txid_current_snapshot() s)`

func (s *Store) selectEndpoints(ctx context.Context, tx pgx.Tx, where string, args ...any) ([]Endpoint, error) {
	rows, _ := tx.Query(ctx, s.sql(`
		SELECT name, id, revision, coalesce(tenant, ''), state, reason, problem, types, filter, ordered, sealed,
			created_at, since_lsn::text, since_xid, failing_since, failed_at
		FROM {schema}.endpoints `+where), args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Endpoint])
}

func (s *Store) readEndpoints(ctx context.Context, where string, args ...any) ([]Endpoint, error) {
	return read(ctx, s, "read the endpoints", func(ctx context.Context, tx pgx.Tx) ([]Endpoint, error) {
		return s.selectEndpoints(ctx, tx, where, args...)
	})
}

// AllEndpoints reads every endpoint's row.
func (s *Store) AllEndpoints(ctx context.Context) ([]Endpoint, error) {
	return s.readEndpoints(ctx, "")
}

// StoredEndpoints reads up to limit of the endpoints that have sealed settings, by name, after the given one.
func (s *Store) StoredEndpoints(ctx context.Context, after string, limit int) ([]Endpoint, error) {
	return s.readEndpoints(ctx, `WHERE name > $1 AND name <> $2 ORDER BY name LIMIT $3`, after, endpoint.DefaultName, limit)
}

// EndpointsNamed reads those of the named endpoints that exist.
func (s *Store) EndpointsNamed(ctx context.Context, names ...string) (map[string]Endpoint, error) {
	rows, err := s.readEndpoints(ctx, `WHERE name = ANY ($1)`, names)
	byName := make(map[string]Endpoint, len(rows))
	for _, row := range rows {
		byName[row.Name] = row
	}
	return byName, err
}

// HasEndpoints reports whether there is any endpoint.
func (s *Store) HasEndpoints(ctx context.Context) (has bool, err error) {
	err = s.tx(ctx, "read the endpoints", func(ctx context.Context, tx pgx.Tx) error {
		return tx.QueryRow(ctx, s.sql(`SELECT EXISTS (SELECT FROM {schema}.endpoints)`)).Scan(&has)
	})
	return has, err
}

// ReasonUnset is why the default endpoint is paused while its variables are gone.
const ReasonUnset = "the relay was started without OUTBOX_ENDPOINT_URL and OUTBOX_ENDPOINT_SECRET"

// SaveDefault records the default endpoint as the leader knows it. Nil pauses
// it, so that it collects deliveries while its variables are gone. An operator's pause outlasts both.
func (l *Ledger) SaveDefault(ctx context.Context, ep *endpoint.Endpoint) error {
	return l.change(ctx, "record the default endpoint", func(ctx context.Context, c *Change) (err error) {
		if ep == nil {
			_, err = c.Exec(ctx, l.sql(`UPDATE {schema}.endpoints SET state = 'paused', reason = $2 WHERE name = $1 AND state = 'active'`),
				endpoint.DefaultName, ReasonUnset)
			return err
		}
		shown := ep.Masked()
		_, err = c.Exec(ctx, l.sql(`
			INSERT INTO {schema}.endpoints AS e (name, url, dialect, state, types, filter, ordered, settings, since_lsn, since_xid)
			VALUES ($1, $2, $3, 'active', $4, $5, $6, $7, '0/0', 0)
			ON CONFLICT (name) DO UPDATE SET url = $2, dialect = $3, types = $4, filter = $5, ordered = $6, settings = $7,
				state = CASE WHEN e.reason = $8 THEN 'active' ELSE e.state END, reason = coalesce(nullif(e.reason, $8), '')`),
			ep.Name, ep.Origin(), string(ep.Dialect), shown.Types, shown.Filter, ep.Ordered, shown, ReasonUnset)
		return err
	})
}

// Reseal replaces an endpoint's sealed settings with the same ones under another key, unless they have changed.
func (l *Ledger) Reseal(ctx context.Context, names []string, old, sealed [][]byte) error {
	return l.change(ctx, "seal the endpoints with the first key", func(ctx context.Context, c *Change) error {
		_, err := c.Exec(ctx, l.sql(`
			UPDATE {schema}.endpoints e SET sealed = u.sealed FROM unnest($1::text[], $2::bytea[], $3::bytea[]) AS u (name, old, sealed)
			WHERE e.name = u.name AND e.sealed = u.old`), names, old, sealed)
		return err
	})
}
