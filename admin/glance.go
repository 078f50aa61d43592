package admin

import (
	"context"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Counts stop at these, so that a page that is read every few seconds costs Postgres little.
const (
	CountedAlone  = 10_000
	CountedInList = 1000
)

// late is how long a delivery may be due before its endpoint counts as behind.
const late = 5 * time.Minute

// Glance is an endpoint with a rough count of its work.
type Glance struct {
	Endpoint
	store.Work
}

// Behind reports whether deliveries wait although nothing holds them back but the endpoint's speed or limits.
func (g Glance) Behind() bool {
	return g.State == store.Active && g.Problem == "" && g.FailingSince == nil && g.OldestDue != nil && time.Since(*g.OldestDue) > late
}

// GlanceAt is ShowEndpoint with counts that stop at CountedAlone.
func (a *Admin) GlanceAt(ctx context.Context, name string) (Glance, error) {
	row, err := a.listing(ctx, name)
	if err != nil {
		return Glance{}, err
	}
	work, err := a.store.RoughWork(ctx, []string{name}, CountedAlone)
	return Glance{describe(row), work[name]}, err
}

// WithWork adds counts that stop at CountedInList.
func (a *Admin) WithWork(ctx context.Context, endpoints []Endpoint) ([]Glance, error) {
	names, glances := make([]string, len(endpoints)), make([]Glance, len(endpoints))
	for i, e := range endpoints {
		names[i] = e.Name
	}
	work, err := a.store.RoughWork(ctx, names, CountedInList)
	for i, e := range endpoints {
		glances[i] = Glance{e, work[e.Name]}
	}
	return glances, err
}

// WithDead lists the first endpoints, by name, that have dead deliveries.
func (a *Admin) WithDead(ctx context.Context, limit int) ([]Glance, error) {
	rows, err := a.store.WithDead(ctx, limit)
	if err != nil {
		return nil, err
	}
	return a.glances(ctx, rows)
}

func (a *Admin) glances(ctx context.Context, rows []store.Listing) ([]Glance, error) {
	endpoints := make([]Endpoint, len(rows))
	for i, row := range rows {
		endpoints[i] = describe(row)
	}
	return a.WithWork(ctx, endpoints)
}
