package admin

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
	"github.com/outbox-relay/outbox-relay/signer"
)

// Standing is an endpoint's state, as its tenant is told it.
type Standing string

// The standings.
const (
	Working    Standing = "active"
	Failing    Standing = "failing"
	Stalled    Standing = "stalled" // the relay can't use its settings
	Paused     Standing = "paused"  // by its tenant
	Held       Standing = "held"    // by anyone else
	Disabled   Standing = "disabled"
	CatchingUp Standing = "catching-up"
	Removing   Standing = "removing"
)

func standingOf(row store.PortalEndpoint) Standing {
	switch {
	case row.State == store.Disabled:
		return Disabled
	case row.Reason == store.ReasonPortal:
		return Paused
	case row.Reason == store.ReasonCatchingUp:
		return CatchingUp
	case row.Reason == store.ReasonRemoving:
		return Removing
	case row.State == store.Paused:
		return Held
	case row.Problem != "":
		return Stalled
	case row.FailingSince != nil:
		return Failing
	}
	return Working
}

// TenantEndpoint is what a tenant may know of its endpoint.
type TenantEndpoint struct {
	Name, URL   string
	Types       []string
	Concurrency int
	Dialect     signer.Dialect
	Standing    Standing
	// Managed means that the operator has given it credentials, which must not follow it to another URL.
	Managed bool
	// KeyPair means that it is signed with Ed25519, and not with a shared secret.
	KeyPair bool

	CreatedAt                   time.Time
	FailingSince, PreviousUntil *time.Time
	// Pending and Dead stop at MostCounted.
	Pending, Dead int
	// LastAt is the time of its latest attempt, or nil.
	LastAt *time.Time
	LastOK bool
}

// MostCounted is where a TenantEndpoint's counts stop.
const MostCounted = store.MostCounted

// Names are shared by all tenants, so a customer who could choose one would learn which are taken.
const portalPrefix = "portal-"

func (t *Tenant) describe(row store.PortalEndpoint) TenantEndpoint {
	e := TenantEndpoint{
		Name: row.Name, URL: row.URL, Types: strings.Split(row.Types, ","), Dialect: signer.Dialect(row.Shown.Dialect), Standing: standingOf(row),
		Managed:   true,
		CreatedAt: row.CreatedAt, FailingSince: row.FailingSince, Pending: row.Pending, Dead: row.Dead, LastAt: row.LastAt, LastOK: row.LastOK,
	}
	e.Concurrency, _ = strconv.Atoi(row.Shown.Concurrency) // it was checked when it was saved
	if until := row.Shown.PreviousUntil; until.After(time.Now()) {
		e.PreviousUntil = &until
	}
	def, err := t.definition(row)
	if err != nil {
		return e // the rest can be shown without a key
	}
	e.Managed, e.KeyPair = managed(def.Settings), isKeyPair(e.Dialect, def.Settings.Secret)
	// A URL that an operator entered stays masked. The customer's own is shown, but for a user and password.
	if u, err := url.Parse(def.Settings.URL); err == nil && def.TenantChosen() {
		if e.URL = def.Settings.URL; u.User != nil {
			u.User = nil
			e.URL = strings.Replace(u.String(), "://", "://"+masked+"@", 1)
		}
	}
	return e
}

const masked = "***"

func managed(s endpoint.Settings) bool { return s.Headers != "" || s.ClientCert != "" || s.CA != "" }

// TenantEndpoints is a page of a tenant's endpoints.
type TenantEndpoints struct {
	Endpoints []TenantEndpoint
	Next      *string
}

// Endpoints lists the tenant's endpoints after a name, which may be empty.
func (t *Tenant) Endpoints(ctx context.Context, after string) (page TenantEndpoints, err error) {
	if after != "" && checkEndpointName(after) != nil {
		return page, errNoSuchPage
	}
	rows, err := t.admin.store.PortalEndpoints(ctx, t.grant.Tenant, "", after, tenantPage+1)
	if len(rows) > tenantPage {
		rows, page.Next = rows[:tenantPage], &rows[tenantPage-1].Name
	}
	for _, row := range rows {
		page.Endpoints = append(page.Endpoints, t.describe(row))
	}
	return page, err
}

var errNoSuchPage = &Refusal{Missing: true, Text: "This list has no such page."}

// Endpoint describes one of them.
func (t *Tenant) Endpoint(ctx context.Context, name string) (TenantEndpoint, error) {
	row, err := t.own(ctx, name)
	if err != nil {
		return TenantEndpoint{}, err
	}
	return t.describe(row), nil
}
