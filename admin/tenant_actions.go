package admin

import (
	"context"
	"errors"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/store"
	"github.com/outbox-relay/outbox-relay/signer"
)

// TenantSecret is what a receiver verifies with. Of a key pair, that is the public key.
type TenantSecret struct {
	Current, Previous string // Previous is empty outside a rotation
}

// Secret reveals an endpoint's secret.
func (t *Tenant) Secret(ctx context.Context, name string) (s TenantSecret, err error) {
	row, err := t.own(ctx, name)
	if err != nil {
		return s, err
	}
	def, err := t.definition(row)
	if err != nil {
		return s, err
	}
	shown := func(secret string) string {
		if isKeyPair(signer.Dialect(row.Shown.Dialect), secret) {
			return signer.PublicKey(secret)
		}
		return secret
	}
	return TenantSecret{shown(def.Settings.Secret), shown(def.Settings.PreviousSecret)}, nil
}

// Rotate makes a new secret. The old one lasts for a day or, with atOnce, not at all.
func (t *Tenant) Rotate(ctx context.Context, name string, atOnce bool) error {
	if _, err := t.own(ctx, name); err != nil {
		return err
	}
	if err := t.spend(ctx, changes); err != nil {
		return err
	}
	r := Rotation{Grace: UsualGrace}
	if atOnce {
		r.Grace = 0
	}
	_, err := t.admin.RotateSecret(ctx, name, r)
	if errors.Is(err, ErrConflict) {
		return refuse("The last rotation has not ended, and another would cut off a receiver that has only the old secret. " +
			"Wait, or choose to stop the old secrets at once.")
	}
	return err
}

// Test sends a sample event. Its type and payload are fixed, so that it can't pass for a real one.
func (t *Tenant) Test(ctx context.Context, name string) (TenantAttempt, error) {
	if _, err := t.usable(ctx, name); err != nil {
		return TenantAttempt{}, err
	}
	if err := t.spend(ctx, tests); err != nil {
		return TenantAttempt{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	began := time.Now()
	trial, err := t.admin.TestEndpoint(ctx, name, Sample{}, nil)
	return tenantAttempt(trial.EventID, store.PastAttempt{
		StartedAt: began, DurationMS: int(trial.DurationMS), StatusCode: trial.StatusCode, Error: &trial.Error, Response: &trial.Response,
	}), err
}

// Pause has an endpoint collect its deliveries.
func (t *Tenant) Pause(ctx context.Context, name string) error {
	row, err := t.usable(ctx, name)
	if err != nil {
		return err
	}
	return t.switchTo(ctx, row, store.Paused)
}

// Resume ends the tenant's own pause, or has a disabled endpoint sent what it missed.
func (t *Tenant) Resume(ctx context.Context, name string) error {
	row, err := t.usable(ctx, name)
	if err != nil {
		return err
	}
	if s := standingOf(row); s != Disabled && s != CatchingUp {
		return t.switchTo(ctx, row, store.Active)
	}
	return t.heavily(ctx, bulkReplays, func(ctx context.Context) error {
		_, err := t.admin.catchUp(ctx, name, false, nil)
		return err
	})
}

func (t *Tenant) switchTo(ctx context.Context, row store.PortalEndpoint, to store.State) error {
	if err := t.spend(ctx, changes); err != nil {
		return err
	}
	switched, err := t.admin.store.SwitchPortalEndpoint(ctx, row.Name, row.ID, to)
	if err == nil && !switched {
		err = refuse("The endpoint can't be paused or resumed in its present state.")
	}
	return err
}

// Remove deletes an endpoint and what waits for it.
func (t *Tenant) Remove(ctx context.Context, name string) error {
	if _, err := t.usable(ctx, name); err != nil {
		return err
	}
	return t.heavily(ctx, changes, func(ctx context.Context) error {
		_, err := t.admin.RemoveEndpoint(ctx, name, nil)
		return err
	})
}

// ReplayFailed sends again what the endpoint's retries gave up on, and returns how many events that is.
func (t *Tenant) ReplayFailed(ctx context.Context, name string) (int64, error) {
	row, err := t.usable(ctx, name)
	if err != nil {
		return 0, err
	}
	tally, err := t.replay(ctx, row, bulkReplays, Replay{Endpoint: name, Dead: true})
	return tally.Revived, err
}

// ReplayEvent sends again an event that the endpoint has a record of.
func (t *Tenant) ReplayEvent(ctx context.Context, name, id string) error {
	row, err := t.usable(ctx, name)
	if err != nil {
		return err
	}
	if _, _, err := t.trail(ctx, row, id, 0); err != nil {
		return err
	}
	tally, err := t.replay(ctx, row, replays, Replay{Endpoint: name, Event: id})
	switch {
	case errors.Is(err, ErrNotFound) || errors.Is(err, ErrConflict) || err == nil && tally.Queued+tally.Revived+tally.Pending == 0:
		return refuse("This event can't be sent again: it is no longer kept, or the endpoint no longer subscribes to it.")
	case tally.Pending > 0:
		return refuse("This event is already waiting to be sent.")
	}
	return err
}

func (t *Tenant) replay(ctx context.Context, row store.PortalEndpoint, a store.Allowance, q Replay) (tally store.Tally, err error) {
	if s := standingOf(row); s == Disabled || s == CatchingUp {
		return tally, refuse("This endpoint is disabled. Resume it, and it is sent what it missed.")
	}
	err = t.heavily(ctx, a, func(ctx context.Context) error {
		replayed, err := t.admin.Replay(ctx, q, nil)
		tally = replayed.Tally
		return err
	})
	return tally, err
}
