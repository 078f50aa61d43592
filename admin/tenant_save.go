package admin

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
	"github.com/outbox-relay/outbox-relay/signer"
)

// TenantSettings are the only settings that a tenant may choose.
type TenantSettings struct {
	URL string
	// Types has types and patterns. An item may be a list, with commas or line breaks.
	Types []string
	// Concurrency may be empty, for the most that is allowed or for no change.
	Concurrency string
}

// Add stores an endpoint of the tenant, and returns the name that it was given.
func (t *Tenant) Add(ctx context.Context, s TenantSettings) (name string, err error) {
	values, err := t.settings(s, TenantEndpoint{Concurrency: t.grant.MaxConcurrency})
	if err != nil {
		return "", err
	}
	if err := t.spend(ctx, changes); err != nil {
		return "", err
	}
	if err := t.admin.readyToSeal(ctx, false); err != nil {
		return "", err
	}
	name = portalPrefix + strings.ToLower(rand.Text()[:16])
	def := endpoint.Stored{Name: name, Tenant: t.grant.Tenant}
	if def.Settings.Secret, err = signer.GenerateSecret(signer.Standard); err != nil {
		return "", err
	}
	if err := applyForTenant(values, &def); err != nil {
		return "", err
	}
	p, err := t.admin.prepare(def, nil)
	if err == nil {
		err = t.admin.store.AddPortalEndpoint(ctx, p.draft, t.grant.MaxEndpoints)
	}
	if errors.Is(err, store.ErrFull) {
		err = refuse("You have reached your limit of endpoints, which is %d. Remove one to add another.", t.grant.MaxEndpoints)
	}
	return name, err
}

// Update changes an endpoint. A URL that is as it was shown stays as it is.
func (t *Tenant) Update(ctx context.Context, name string, s TenantSettings) error {
	old, err := t.Endpoint(ctx, name)
	if err != nil {
		return err
	}
	values, err := t.settings(s, old)
	if err != nil {
		return err
	}
	if err := t.spend(ctx, changes); err != nil {
		return err
	}
	_, err = t.admin.edit(ctx, name, func(def *endpoint.Stored) error { return applyForTenant(values, def) })
	return err
}

func applyForTenant(values Values, def *endpoint.Stored) error {
	// Checked on the definition that is replaced, in case credentials were added a moment ago.
	if values["url"] != "" && managed(def.Settings) {
		return wrong("url", "Your provider manages this endpoint's address. Ask their support to change it.")
	}
	before := def.Settings.URL
	err := values.applyTo(&def.Settings)
	if def.Settings.URL != before {
		def.TenantURL = def.Settings.URL
	}
	return err
}

// settings checks a tenant's input, and reports each field that is wrong.
func (t *Tenant) settings(s TenantSettings, old TenantEndpoint) (Values, error) {
	types, err := checkTenantTypes(s.Types)
	values, problems := Values{"types": types, "concurrency": strconv.Itoa(old.Concurrency)}, []error{err}
	if given := strings.TrimSpace(s.URL); given != old.URL || given == "" {
		values["url"], problems = given, append(problems, t.checkURL(given))
	}
	// An operator may have allowed more than the link does.
	if given := strings.TrimSpace(s.Concurrency); given != "" && given != values["concurrency"] {
		if _, err := endpoint.ParseCount(given, t.grant.MaxConcurrency); err != nil {
			problems = append(problems, wrong("concurrency", "Enter a whole number from 1 to %d.", t.grant.MaxConcurrency))
		}
		values["concurrency"] = given
	}
	return values, errors.Join(problems...)
}

// checkURL refuses what the address guard is sure to. Names are checked at each dial.
func (t *Tenant) checkURL(text string) error {
	const maxURL = 2000
	switch {
	case text == "":
		return wrong("url", "Enter the address to send events to, such as https://example.com/webhooks.")
	case !isLine(text, maxURL):
		return wrong("url", "Enter one line of at most %d characters.", maxURL)
	case strings.Contains(text, masked):
		return wrong("url", "A part of this URL is hidden as %s. To change the URL, enter all of it.", masked)
	}
	if _, err := endpoint.New("check", endpoint.Settings{URL: text}); err != nil {
		problems, _ := errors.AsType[endpoint.Problems](err)
		for _, p := range problems {
			if p.Setting == "url" {
				return wrong("url", "The URL %s.", p.Err)
			}
		}
	}
	if u, err := url.Parse(text); err != nil || t.admin.checkAddress(true, strings.ToLower(u.Hostname())) != nil {
		return wrong("url", "That address is not on the public internet. To reach your own machine, use a tunnel's public URL.")
	}
	return nil
}
