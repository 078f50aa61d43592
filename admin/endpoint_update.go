package admin

import (
	"context"
	"errors"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// UpdateEndpoint changes the given settings, and no others.
func (a *Admin) UpdateEndpoint(ctx context.Context, name string, changes Values) (Saved, error) {
	if len(changes) == 0 {
		return Saved{}, invalid("settings", "none is given: see `outbox-relay endpoints update --help`")
	}
	return a.edit(ctx, name, func(def *endpoint.Stored) error {
		previous := def.Settings.PreviousSecret
		err := errors.Join(changes.checkUnmasked(*def), changes.applyTo(&def.Settings))
		if def.Settings.PreviousSecret != previous {
			def.PreviousUntil = time.Time{} // it was another secret's
		}
		return err
	})
}

// edit saves what change makes of a stored endpoint's definition. It may call change more than once.
func (a *Admin) edit(ctx context.Context, name string, change func(*endpoint.Stored) error) (saved Saved, _ error) {
	if name == endpoint.DefaultName {
		return saved, conflict("the default endpoint's settings come from the OUTBOX_ENDPOINT_* variables alone: change those, and restart the relay")
	}
	if err := a.readyToSeal(ctx, false); err != nil {
		return saved, err
	}
	err := whileStale(func() error {
		old, err := a.openNamed(ctx, name)
		if err != nil {
			return err
		}
		def := old.Stored
		if err := change(&def); err != nil {
			return err
		}
		if def.Settings.Secret != old.Settings.Secret && def.Receipt == old.Receipt {
			def.Receipt = endpoint.Receipt{} // it was another secret's
		}
		p, err := a.prepare(def, old)
		if err != nil {
			return err
		}
		saved = p.Saved
		return a.save(ctx, p)
	})
	return saved, err
}
