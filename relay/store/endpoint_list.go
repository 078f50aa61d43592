package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Listing is what can be shown of an endpoint. Reading it takes no key.
type Listing struct {
	ID           int64
	Name         string
	URL, Dialect string
	Tenant       *string // nil: all
	State        State
	Reason       string
	Problem      string
	Shown        Shown

	CreatedAt    time.Time
	DisabledAt   *time.Time // set until it has caught up
	FailingSince *time.Time
}

// EndpointQuery chooses endpoints. An empty field chooses all.
type EndpointQuery struct {
	Name, Tenant string
	State        State
	WithProblem  bool
	Failing      bool
	// Search is a part of the name or of the masked URL, in any case.
	Search string
	// After is the last name of the page before.
	After string
	Limit int
}

// ListEndpoints returns a page of endpoints, by name.
func (s *Store) ListEndpoints(ctx context.Context, q EndpointQuery) ([]Listing, error) {
	return s.listings(ctx, `SELECT `+listingColumns+` FROM {schema}.endpoints
		WHERE ($1 = '' OR name = $1) AND ($2 = '' OR tenant = $2) AND ($3 = '' OR state = $3) AND (NOT $4 OR problem <> '') AND name > $5
			AND (NOT $7 OR state = 'active' AND failing_since IS NOT NULL) AND ($8 = '' OR strpos(lower(name || ' ' || url COLLATE "C"), lower($8 COLLATE "C")) > 0)
		ORDER BY name LIMIT $6`, q.Name, q.Tenant, q.State, q.WithProblem, q.After, q.Limit, q.Failing, q.Search)
}

func (s *Store) listings(ctx context.Context, query string, args ...any) (page []Listing, err error) {
	err = s.tx(ctx, "list the endpoints", func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, s.sql(query), args...)
		page, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Listing])
		return err
	})
	return page, err
}

const listingColumns = `id, name, url, dialect, tenant, state, reason, problem, settings, created_at, disabled_at, failing_since`

// EndpointCounts counts the endpoints.
type EndpointCounts struct {
	Active   int64 `json:"active"`
	Paused   int64 `json:"paused"`
	Disabled int64 `json:"disabled"`
	// Failing and WithProblem are counted among those.
	Failing     int64 `json:"failing"`
	WithProblem int64 `json:"with_problem"`
	// Problems has the commonest problems.
	Problems []EndpointProblem `json:"problems"`
}

// EndpointProblem is why the leader can't send to some endpoints.
type EndpointProblem struct {
	Problem string `json:"problem"`
	Count   int64  `json:"count"`
	First   string `json:"first"` // of their names
}

// Total is the number of endpoints.
func (c EndpointCounts) Total() int64 { return c.Active + c.Paused + c.Disabled }

// CountEndpoints counts the endpoints.
func (s *Store) CountEndpoints(ctx context.Context) (EndpointCounts, error) {
	return read(ctx, s, "count the endpoints", s.countEndpoints)
}

func (s *Store) countEndpoints(ctx context.Context, tx pgx.Tx) (c EndpointCounts, err error) {
	err = tx.QueryRow(ctx, s.sql(`
		SELECT count(*) FILTER (WHERE state = 'active'), count(*) FILTER (WHERE state = 'paused'), count(*) FILTER (WHERE state = 'disabled'),
			count(failing_since) FILTER (WHERE state = 'active'), count(*) FILTER (WHERE problem <> '')
		FROM {schema}.endpoints`)).Scan(&c.Active, &c.Paused, &c.Disabled, &c.Failing, &c.WithProblem)
	if c.Problems = []EndpointProblem{}; err != nil || c.WithProblem == 0 {
		return c, err
	}
	rows, _ := tx.Query(ctx, s.sql(`SELECT problem, count(*), min(name) FROM {schema}.endpoints WHERE problem <> '' GROUP BY 1 ORDER BY 2 DESC, 3 LIMIT 5`))
	c.Problems, err = pgx.CollectRows(rows, pgx.RowToStructByPos[EndpointProblem])
	return c, err
}
