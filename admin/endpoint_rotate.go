package admin

import (
	"context"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/signer"
)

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
		until = moment(def.PreviousUntil)
	}
	return conflict("endpoint %s uses a previous secret until %s, and another rotation would cut off a receiver that has only that one: "+
		"wait, or add --force", def.Name, until)
}
