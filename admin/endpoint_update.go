package admin

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/signer"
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

// How long a rotation takes unless that is given, and the longest that it may.
const UsualGrace, MaxGrace = 24 * time.Hour, 365 * 24 * time.Hour

// Rotation says how to change an endpoint's secret.
type Rotation struct {
	Secret string // empty: generate one
	// Grace is how long the old secret stays in use. With none it ends at once.
	Grace time.Duration
	// Force cuts short a rotation that is under way.
	Force bool
	// Key, if it is set, gives the same rotation the same answer again, until the secret next changes.
	Key string
}

// RotateSecret gives an endpoint a new secret, and makes the old one the previous secret.
func (a *Admin) RotateSecret(ctx context.Context, name string, r Rotation) (Saved, error) {
	var secret string
	var dialect signer.Dialect
	saved, err := a.edit(ctx, name, func(def *endpoint.Stored) (err error) {
		s, old := &def.Settings, def.Settings.Secret
		ep, err := def.Endpoint()
		if err != nil {
			return invalidSettings(err)
		}
		defer func() { secret = s.Secret }()
		receipt := receiptFor("rotate "+r.Key, []any{r.Secret, r.Grace, r.Force})
		switch dialect = ep.Dialect; {
		case def.Receipt == receipt:
			return nil
		case def.Receipt.Key == receipt.Key:
			return errKeyReused
		case s.PreviousSecret != "" && r.Grace > 0 && !r.Force:
			return rotationUnderWay(def)
		case r.Secret != "":
			err = Values{"secret": r.Secret}.applyTo(s)
			if err == nil && (s.Secret == old || s.Secret == "") {
				err = invalid("secret", "is not a new secret: give another, or leave it out to have one made")
			}
		case isKeyPair(dialect, old):
			// The receiver verifies with a public key, and could do nothing with a shared secret.
			s.Secret, _, err = signer.GenerateKeyPair(dialect)
		default:
			s.Secret, err = signer.GenerateSecret(dialect)
		}
		if r.Key != "" {
			def.Receipt = receipt
		}
		if s.PreviousSecret, def.PreviousUntil = "", (time.Time{}); r.Grace > 0 {
			s.PreviousSecret, def.PreviousUntil = old, time.Now().Add(r.Grace).UTC()
		}
		return err
	})
	if err != nil {
		return Saved{}, err
	}
	switch saved.Result = Updated; {
	case r.Secret != "":
	case isKeyPair(dialect, secret):
		saved.PublicKey = signer.PublicKey(secret)
	default:
		saved.Secret = secret
	}
	if r.Grace > 0 && !dialect.SignsWithEverySecret() {
		saved.Warnings = append(saved.Warnings, "the "+string(dialect)+" dialect has room for one signature, so the old secret alone is used "+
			"until the grace period ends: have the receiver accept both before then")
	}
	return saved, nil
}

func isKeyPair(d signer.Dialect, secret string) bool {
	if !strings.HasPrefix(secret, "whsk_") {
		return false
	}
	_, _, err := signer.GenerateKeyPair(d)
	return err == nil
}

func rotationUnderWay(def *endpoint.Stored) error {
	until := "it is cleared"
	if !def.PreviousUntil.IsZero() {
		until = def.PreviousUntil.UTC().Format(time.RFC3339)
	}
	return conflict("endpoint %s uses a previous secret until %s, and another rotation would cut off a receiver that has only that one: "+
		"wait, or add --force", def.Name, until)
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

func (a *Admin) openNamed(ctx context.Context, name string) (*opened, error) {
	if err := checkEndpointName(name); err != nil {
		return nil, err
	}
	rows, err := a.store.EndpointsNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	row, found := rows[name]
	if !found || !a.sees(row.Tenant) {
		return nil, noEndpoint(name)
	}
	return a.open(row)
}
