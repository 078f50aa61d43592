package admin

import (
	"context"
	"fmt"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Tenant is all that one link can see and do. Only Portal.Open makes one.
//
// Its results hold nothing of another tenant's or of the operator's. Of its errors, only a
// *Refusal is for the customer's eyes: any other may name hosts, settings or endpoints.
type Tenant struct {
	grant  Grant
	portal *Portal
	admin  *Admin // confined
}

// confinedTo returns an Admin that finds no endpoint but the tenant's. A Tenant checks each name
// first, but another tenant's endpoint could take the name before the operation looks it up.
func (a *Admin) confinedTo(tenant string) *Admin {
	confined := *a
	confined.only = tenant
	return &confined
}

func (a *Admin) sees(tenant string) bool { return a.only == "" || a.only == tenant }

// Refusal tells a customer why nothing was done.
type Refusal struct {
	Text string
	// Field is the input at fault, if one is.
	Field string
	// Missing means that what was named does not exist, as far as this tenant may know.
	Missing bool
	// Wait is how long a limit lasts, if one was reached.
	Wait time.Duration
}

func (r *Refusal) Error() string { return r.Text }

func refuse(format string, args ...any) error { return &Refusal{Text: fmt.Sprintf(format, args...)} }

func wrong(field, format string, args ...any) error {
	return &Refusal{Field: field, Text: fmt.Sprintf(format, args...)}
}

var (
	errNoSuchEndpoint = &Refusal{Missing: true, Text: "There is no such endpoint. It may have been removed."}
	errNoSuchEvent    = &Refusal{Missing: true, Field: "event", Text: "This endpoint has no record of such an event. Check the id; history is kept for a limited time."}
	errHeld           = refuse("Your provider has paused this endpoint. Ask their support to resume it.")
)

// own is how every operation finds its endpoint. Whatever is not the tenant's is missing, in the same words.
func (t *Tenant) own(ctx context.Context, name string) (store.PortalEndpoint, error) {
	if checkEndpointName(name) != nil {
		return store.PortalEndpoint{}, errNoSuchEndpoint
	}
	rows, err := t.admin.store.PortalEndpoints(ctx, t.grant.Tenant, name, "", 1)
	if err != nil {
		return store.PortalEndpoint{}, err
	}
	if len(rows) == 0 {
		return store.PortalEndpoint{}, errNoSuchEndpoint
	}
	return rows[0], nil
}

// usable is own for what an operator's pause forbids.
func (t *Tenant) usable(ctx context.Context, name string) (store.PortalEndpoint, error) {
	row, err := t.own(ctx, name)
	if err == nil && standingOf(row) == Held {
		err = errHeld
	}
	return row, err
}

func (t *Tenant) definition(row store.PortalEndpoint) (*opened, error) {
	return t.admin.open(store.Endpoint{Name: row.Name, Tenant: t.grant.Tenant, Sealed: row.Sealed})
}
