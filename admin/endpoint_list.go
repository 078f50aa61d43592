package admin

import (
	"context"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Endpoint is what can be shown of an endpoint. It holds no secret.
type Endpoint struct {
	Name    string      `json:"name"`
	URL     string      `json:"url"` // masked
	Dialect string      `json:"dialect"`
	Tenant  *string     `json:"tenant"` // nil: all
	State   store.State `json:"state"`
	// Reason says why it is not active, and Problem why the leader can't send to it.
	Reason  string `json:"reason"`
	Problem string `json:"problem"`

	CreatedAt    time.Time  `json:"created_at"`
	FailingSince *time.Time `json:"failing_since"`
	// DisabledAt is set until it has caught up.
	DisabledAt *time.Time `json:"disabled_at"`
	// PreviousUntil is when a rotation ends.
	PreviousUntil *time.Time `json:"previous_until"`
	// Settings has each setting, masked, under its Key.
	Settings map[string]string `json:"settings"`
}

func describe(row store.Listing) Endpoint {
	e := Endpoint{
		Name: row.Name, URL: row.URL, Dialect: row.Dialect, Tenant: row.Tenant, State: row.State, Reason: row.Reason, Problem: row.Problem,
		CreatedAt: row.CreatedAt, FailingSince: row.FailingSince, DisabledAt: row.DisabledAt, Settings: map[string]string{},
	}
	if until := row.Shown.PreviousUntil; until.After(time.Now()) {
		e.PreviousUntil = &until
	} else if !until.IsZero() {
		row.Shown.PreviousSecret = ""
	}
	for _, s := range EndpointSettings {
		e.Settings[s.Key()] = s.in(&row.Shown.Settings).String()
	}
	return e
}

// EndpointPage is one page of endpoints, by name.
type EndpointPage struct {
	Endpoints []Endpoint `json:"endpoints"`
	// Next is the After of the next page, or nil on the last.
	Next *string `json:"next"`
}

const maxEndpointPage = 100_000

// ListEndpoints needs no key.
func (a *Admin) ListEndpoints(ctx context.Context, q store.EndpointQuery) (page EndpointPage, err error) {
	if q.State != "" {
		if q.State, err = endpoint.ParseKeyword(string(q.State), store.Active, store.Paused, store.Disabled); err != nil {
			return page, &Invalid{"state", err}
		}
	}
	if q.Limit < 1 || q.Limit > maxEndpointPage {
		return page, invalid("limit", "must be from 1 to %d", maxEndpointPage)
	}
	for field, text := range map[string]string{"tenant": q.Tenant, "search": q.Search, "after": q.After} {
		if !isLine(text, maxTenant) {
			return page, notALine(field, maxTenant)
		}
	}
	if err := a.store.RequireLatest(ctx); err != nil {
		return page, err
	}
	limit := q.Limit
	q.Limit++
	rows, err := a.store.ListEndpoints(ctx, q)
	if len(rows) > limit {
		rows, page.Next = rows[:limit], &rows[limit-1].Name
	}
	page.Endpoints = make([]Endpoint, len(rows))
	for i, row := range rows {
		page.Endpoints[i] = describe(row)
	}
	return page, err
}

// EndpointDetail is an endpoint with its unfinished deliveries.
type EndpointDetail struct {
	Endpoint
	Pending int64 `json:"pending"`
	Dead    int64 `json:"dead"`
}

// ShowEndpoint needs no key.
func (a *Admin) ShowEndpoint(ctx context.Context, name string) (d EndpointDetail, err error) {
	row, err := a.listing(ctx, name)
	if err != nil {
		return d, err
	}
	d.Endpoint = describe(row)
	d.Pending, d.Dead, err = a.store.CountDeliveries(ctx, name, store.Scope{})
	return d, err
}

func (a *Admin) listing(ctx context.Context, name string) (store.Listing, error) {
	if err := a.store.RequireLatest(ctx); err != nil {
		return store.Listing{}, err
	}
	if err := checkAnyEndpointName(name); err != nil {
		return store.Listing{}, err
	}
	rows, err := a.store.ListEndpoints(ctx, store.EndpointQuery{Name: name, Tenant: a.only, Limit: 1})
	switch {
	case err != nil:
		return store.Listing{}, err
	case len(rows) == 0 && name == endpoint.DefaultName:
		return store.Listing{}, notFound("there is no endpoint default: it appears when a relay starts with OUTBOX_ENDPOINT_URL")
	case len(rows) == 0:
		return store.Listing{}, noEndpoint(name)
	}
	return rows[0], nil
}
