package admin

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
	"github.com/outbox-relay/outbox-relay/signer"
)

// NewEndpoint is a stored endpoint's whole definition.
type NewEndpoint struct {
	Name string
	// Exactly one of these says whose events it gets.
	Tenant     string
	AllTenants bool
	// Paused makes it collect deliveries from the start.
	Paused   bool
	Settings Values
	// Repeatable gives the same definition the same answer again, with any generated secret, until the endpoint is changed.
	Repeatable bool
}

// AddEndpoint stores an endpoint. With migrate, it first creates the schema if need be.
func (a *Admin) AddEndpoint(ctx context.Context, e NewEndpoint, migrate bool) (Saved, error) {
	if len(a.latest().Keys) == 0 {
		return Saved{}, errNoKey
	}
	p, err := a.planWhole(e, nil)
	if err != nil {
		return Saved{}, err
	}
	if err := a.readyToSeal(ctx, migrate); err != nil {
		return Saved{}, err
	}
	if err = a.save(ctx, p); !errors.Is(err, store.ErrStale) {
		return p.Saved, err
	}
	if e.Repeatable {
		old, err := a.openNamed(ctx, e.Name)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return Saved{}, err
		}
		if again, _ := a.planWhole(e, old); again.repeats {
			p.Secret = again.Secret
			return p.Saved, nil
		}
	}
	return Saved{}, conflict("there is already an endpoint %s: choose another name, or change it with `outbox-relay endpoints update`", e.Name)
}

// planWhole plans an endpoint as e defines it. Of an old one, it keeps no setting but the secrets that e leaves out.
func (a *Admin) planWhole(e NewEndpoint, old *opened) (plan, error) {
	def := endpoint.Stored{Name: e.Name, Tenant: e.Tenant}
	problems := []error{checkEndpointName(e.Name), checkOwner(e), e.Settings.applyTo(&def.Settings)}
	if problems[0] != nil {
		def.Name = "unnamed" // or the option that defaults to it would be blamed too
	}
	s, generated, given := &def.Settings, "", def.Settings.Secret != ""
	if e.Repeatable && old == nil {
		def.Receipt = e.receipt()
	}
	if old != nil {
		problems = append(problems, e.Settings.checkUnmasked(old.Stored))
		def.TenantURL = old.TenantURL // a line that repeats a customer's URL does not vouch for it
		// A file that still has the secret from before a rotation must not undo it.
		if s.Secret == "" || !old.PreviousUntil.IsZero() && s.Secret == old.Settings.PreviousSecret {
			s.Secret = old.Settings.Secret
		}
		rotating := !old.PreviousUntil.IsZero() && s.Secret == old.Settings.Secret
		if rotating && cmp.Or(s.PreviousSecret, old.Settings.PreviousSecret) == old.Settings.PreviousSecret {
			s.PreviousSecret, def.PreviousUntil = old.Settings.PreviousSecret, old.PreviousUntil
		}
	} else if !given {
		// A wrong dialect is reported with the other settings.
		dialect, _ := signer.ParseDialect(s.Dialect)
		var err error
		generated, err = signer.GenerateSecret(cmp.Or(dialect, signer.Standard))
		s.Secret, problems = generated, append(problems, err)
	}
	p, err := a.prepare(def, old)
	if old != nil && s.Secret != old.Settings.Secret && s.PreviousSecret != old.Settings.Secret {
		p.Warnings = append(p.Warnings, "its secret is replaced by the line's, with no grace period")
	}
	if p.repeats = e.Repeatable && p.Result == Unchanged && old.Receipt == e.receipt(); p.repeats && !given {
		generated = s.Secret
	}
	if p.Secret = generated; e.Paused {
		p.draft.PausedFor = "it was added paused"
	}
	return p, errors.Join(append(problems, err)...)
}

func checkOwner(e NewEndpoint) error {
	switch {
	case e.AllTenants && e.Tenant != "":
		return invalid("tenant", "is given, and so is all-tenants: keep one of them")
	case !e.AllTenants && e.Tenant == "":
		return invalid("tenant", "is required: name the tenant whose events it gets, or give all-tenants")
	case e.Tenant == "*":
		return invalid("tenant", "is no pattern, so * would match nothing else: give all-tenants instead")
	case !isLine(e.Tenant, maxTenant):
		return notALine("tenant", maxTenant)
	case e.Tenant != strings.TrimSpace(e.Tenant):
		// Trimming would be a guess at whose events to send.
		return invalid("tenant", "%.40q starts or ends with a space: remove it", e.Tenant)
	}
	return nil
}
