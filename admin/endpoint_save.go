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
	if err := a.checkAddress(ep.URL.Hostname()); err != nil {
		p.Warnings = append(p.Warnings, "with these settings nothing would be sent: "+err.Error())
	}
	p.draft.Sealed, err = a.latest().Keys.Seal(def)
	return p, err
}

// checkAddress foresees a refusal, where that takes no lookup. The relay's own settings decide, at each dial.
func (a *Admin) checkAddress(host string) error {
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		return a.latest().Sending.Check(addr)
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

// opened is a stored endpoint's definition, as it was read.
type opened struct {
	endpoint.Stored
	sealed []byte
	stale  bool // a key other than the first sealed it
}

func (a *Admin) open(row store.Endpoint) (*opened, error) {
	def, stale, err := a.latest().Keys.Open(row.Name, row.Tenant, row.Sealed)
	switch {
	case len(a.latest().Keys) == 0:
		return nil, errNoKey
	case err != nil:
		return nil, invalid("OUTBOX_ENCRYPTION_KEY", "can't open endpoint %s: %w; failing that, remove the endpoint", row.Name, err)
	}
	if !def.PreviousUntil.IsZero() && time.Now().After(def.PreviousUntil) {
		def.Settings.PreviousSecret, def.PreviousUntil = "", time.Time{}
	}
	return &opened{def, row.Sealed, stale}, nil
}

var errNoKey = &Invalid{"OUTBOX_ENCRYPTION_KEY", errors.New("is not set, and stored endpoints are sealed with it: " +
	"give this command and the relays the same one, which `outbox-relay keygen --encryption-key` makes")}

// checkKeys fails unless the keys open every stored endpoint. Sealing with any
// others would leave endpoints that no one relay can send to. It counts those that the first does not open.
func (a *Admin) checkKeys(ctx context.Context) (stale int, err error) {
	for after := ""; ; {
		rows, err := a.store.StoredEndpoints(ctx, after, endpointChunk)
		if err != nil || len(rows) == 0 {
			return stale, err
		}
		for _, row := range rows {
			def, err := a.open(row)
			if err != nil {
				return 0, err
			}
			if after = row.Name; def.stale {
				stale++
			}
		}
	}
}

// readyToSeal fails unless the schema and the keys are fit for writing endpoints. It may migrate first.
func (a *Admin) readyToSeal(ctx context.Context, migrate bool) error {
	if len(a.latest().Keys) == 0 {
		return errNoKey
	}
	if migrate {
		// The publication is left to the relay, which knows of any adopted table.
		if _, err := a.store.Migrate(ctx); err != nil {
			return err
		}
	}
	if err := a.store.RequireLatest(ctx); err != nil {
		return err
	}
	if a.shared {
		return a.sampleKeys(ctx)
	}
	_, err := a.checkKeys(ctx)
	return err
}

// sampleKeys is checkKeys on one endpoint. It finds a replica with the wrong key, at a cost that each request can bear.
func (a *Admin) sampleKeys(ctx context.Context) error {
	rows, err := a.store.StoredEndpoints(ctx, "", 1)
	if err == nil && len(rows) > 0 {
		_, err = a.open(rows[0])
	}
	return err
}
