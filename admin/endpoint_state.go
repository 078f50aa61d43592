package admin

import (
	"cmp"
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

const maxReason = 200

// PauseEndpoint makes an endpoint collect its deliveries. reason may be empty.
func (a *Admin) PauseEndpoint(ctx context.Context, name, reason string) (Endpoint, error) {
	reason = strings.TrimSpace(reason)
	if len(reason) > maxReason || !utf8.ValidString(reason) || strings.ContainsFunc(reason, unicode.IsControl) {
		return Endpoint{}, invalid("reason", "must be one line of text, at most %d bytes long", maxReason)
	}
	row, err := a.listing(ctx, name)
	if err != nil {
		return Endpoint{}, err
	}
	// The relay's own pause of the default endpoint ends by itself, and an operator's must not.
	if row.State != store.Paused || reason != "" || row.Reason == store.ReasonUnset {
		err = a.setState(ctx, &row, store.Paused, cmp.Or(reason, "it was paused by an operator"))
	}
	return describe(row), err
}

// ResumeEndpoint has an endpoint's deliveries sent again.
func (a *Admin) ResumeEndpoint(ctx context.Context, name string) (Endpoint, error) {
	row, err := a.listing(ctx, name)
	if err != nil {
		return Endpoint{}, err
	}
	if row.Reason == store.ReasonUnset {
		return Endpoint{}, conflict("%s: it resumes by itself when one is started with them", store.ReasonUnset)
	}
	if row.State != store.Active {
		err = a.setState(ctx, &row, store.Active, "")
	}
	return describe(row), err
}

func (a *Admin) setState(ctx context.Context, row *store.Listing, state store.State, reason string) error {
	found, err := a.store.SetEndpointState(ctx, row.Name, row.ID, state, reason)
	if err == nil && !found {
		return noEndpoint(row.Name)
	}
	row.State, row.Reason = state, reason
	return err
}
