package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

const maxReason = 200

// PauseEndpoint makes an endpoint collect its deliveries. reason may be empty.
func (a *Admin) PauseEndpoint(ctx context.Context, name, reason string) (Endpoint, error) {
	reason = strings.TrimSpace(reason)
	if !isLine(reason, maxReason) {
		return Endpoint{}, notALine("reason", maxReason)
	}
	row, err := a.listing(ctx, name)
	if err != nil {
		return Endpoint{}, err
	}
	// These pauses end by themselves, or a tenant can end them. An operator's must last.
	passing := []string{store.ReasonUnset, store.ReasonCatchingUp, store.ReasonPortal}
	if row.State != store.Paused || reason != "" || slices.Contains(passing, row.Reason) {
		err = a.setState(ctx, &row, store.Paused, cmp.Or(reason, "it was paused by an operator"))
	}
	return describe(row), err
}

// Resumed is an endpoint that is active again.
type Resumed struct {
	Endpoint
	// CaughtUp is nil unless it had been disabled.
	CaughtUp *CaughtUp `json:"caught_up"`
}

// ResumeEndpoint has an endpoint's deliveries sent again. One that was disabled
// is also sent what it missed, unless skipMissed is set.
func (a *Admin) ResumeEndpoint(ctx context.Context, name string, skipMissed bool, progress Progress) (r Resumed, err error) {
	row, err := a.listing(ctx, name)
	switch {
	case err != nil:
	case row.Reason == store.ReasonUnset:
		err = conflict("%s: it resumes by itself when one is started with them", store.ReasonUnset)
	case row.DisabledAt != nil:
		if row.State == store.Paused {
			// A catch-up stops at any pause but its own.
			if err := a.setState(ctx, &row, store.Paused, store.ReasonCatchingUp); err != nil {
				return r, err
			}
		}
		r.CaughtUp = &CaughtUp{}
		if *r.CaughtUp, err = a.catchUp(ctx, name, skipMissed, progress); err == nil {
			row, err = a.listing(ctx, name)
		}
	case row.State != store.Active:
		err = a.setState(ctx, &row, store.Active, "")
	}
	r.Endpoint = describe(row)
	return r, err
}

func (a *Admin) setState(ctx context.Context, row *store.Listing, to store.State, reason string) error {
	state, err := a.store.SetEndpointState(ctx, row.Name, row.ID, to, reason)
	switch {
	case err != nil:
		return err
	case state == "":
		return noEndpoint(row.Name)
	case state == store.Disabled:
		return conflict("endpoint %s is disabled, and is sent nothing already: `outbox-relay endpoints resume` has it catch up", row.Name)
	}
	row.State, row.Reason = state, reason
	return nil
}
