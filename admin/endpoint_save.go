package admin

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// endpointChunk is how many endpoints are read or written at a time.
const endpointChunk = 1000

// Saved is what was done with one endpoint's definition.
type Saved struct {
	Name   string `json:"name"`
	Result string `json:"result"` // added, updated or unchanged
	// Secret is set if it was generated. Only a repeated request gets it again.
	Secret    string `json:"secret,omitempty"`
	PublicKey string `json:"public_key,omitempty"`
	// PreviousUntil is when a rotation ends.
	PreviousUntil time.Time `json:"previous_until,omitzero"`
	Warnings      []string  `json:"warnings,omitempty"`
}

// The results of saving.
const (
	Added     = "added"
	Updated   = "updated"
	Unchanged = "unchanged"
)

// plan is a checked definition that is about to be saved.
type plan struct {
	Saved
	draft   store.Draft
	repeats bool // the request that added the endpoint
}

// prepare checks and seals a definition. old is nil for a new endpoint.
func (a *Admin) prepare(def endpoint.Stored, old *opened) (plan, error) {
	ep, err := def.Endpoint()
	if err != nil {
		return plan{}, invalidSettings(err)
	}
	p := plan{
		Saved: Saved{Name: def.Name, Result: Added, PreviousUntil: def.PreviousUntil},
		draft: store.Draft{
			Name: def.Name, Tenant: def.Tenant, Ordered: ep.Ordered,
			Shown: store.Shown{Settings: ep.Masked(), PreviousUntil: def.PreviousUntil},
		},
	}
	if old != nil {
		if def.Settings == old.Settings && def.PreviousUntil.Equal(old.PreviousUntil) {
			p.Result = Unchanged
			return p, nil
		}
		p.Result, p.draft.Replaces = Updated, old.sealed
	}
	if err := a.checkAddress(ep.TenantChosen, ep.URL.Hostname()); err != nil {
		p.Warnings = append(p.Warnings, "with these settings nothing would be sent: "+err.Error())
	}
	p.draft.Sealed, err = a.latest().Keys.Seal(def)
	return p, err
}

// checkAddress foresees a refusal, where that takes no lookup. The relay's own settings decide, at each dial.
func (a *Admin) checkAddress(tenantChosen bool, host string) error {
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		return a.latest().Sending.CheckFor(tenantChosen, addr)
	}
	return nil
}

// save writes the plans that change anything, all or none.
func (a *Admin) save(ctx context.Context, plans ...plan) error {
	var drafts []store.Draft
	for _, p := range plans {
		if p.Result != Unchanged {
			drafts = append(drafts, p.draft)
		}
	}
	if len(drafts) == 0 {
		return nil
	}
	err := a.store.SaveEndpoints(ctx, drafts)
	if errors.Is(err, store.ErrStale) {
		return conflict("%w", store.ErrStale)
	}
	return err
}

// whileStale plans and saves again where another command got in between. Each time, that one has made progress.
func whileStale(planAndSave func() error) (err error) {
	for range 20 {
		if err = planAndSave(); !errors.Is(err, store.ErrStale) {
			break
		}
	}
	return err
}
