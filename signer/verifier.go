package signer

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// Tolerance is how far a signed timestamp may be from the clock, either way.
const Tolerance = 300 * time.Second

// Each error from Verify wraps one of these, to say which check failed.
var (
	ErrMissingHeader   = errors.New("missing header")
	ErrMalformedHeader = errors.New("malformed header")
	ErrMismatch        = errors.New("no signature matches")
	ErrTooOld          = errors.New("timestamp too old")
	ErrTooNew          = errors.New("timestamp in the future")
)

var errMismatch = fmt.Errorf("%w: check the secret, and that the body is the raw bytes received", ErrMismatch)

// Verifier checks received webhooks. It is safe for concurrent use.
type Verifier struct {
	ring keyring
}

// NewVerifier returns a verifier that accepts a signature by any of the secrets.
func NewVerifier(d Dialect, secrets ...string) (*Verifier, error) {
	ring, err := newKeyring(d, secrets)
	if err != nil {
		return nil, err
	}
	return &Verifier{ring: ring}, nil
}

// Verify checks a request's headers against its raw body, and returns the id
// to deduplicate on.
func (v *Verifier) Verify(h http.Header, body []byte) (id string, err error) {
	return v.VerifyAt(h, body, time.Now())
}

// VerifyAt is Verify for a request that was received at the given time.
func (v *Verifier) VerifyAt(h http.Header, body []byte, received time.Time) (id string, err error) {
	return v.ring.rules.verify(v.ring.keys, h, body, received)
}

func requireHeaders(h http.Header, names []string) error {
	for _, name := range names {
		if h.Get(name) == "" {
			return fmt.Errorf("%w %s: check the sender's dialect, and that no proxy removes it", ErrMissingHeader, name)
		}
	}
	return nil
}

func parseTimestamp(header, text string) (int64, error) {
	seconds, err := strconv.ParseUint(text, 10, 62)
	if err != nil {
		return 0, fmt.Errorf("%w %s: it must be a Unix time in seconds", ErrMalformedHeader, header)
	}
	return int64(seconds), nil
}

func checkAge(timestamp int64, now time.Time) error {
	const limit = int64(Tolerance / time.Second)
	switch age := now.Unix() - timestamp; {
	case age > limit:
		return fmt.Errorf("%w by %d s, where %d s is allowed: the request is a replay, or a clock is wrong", ErrTooOld, age, limit)
	case age < -limit:
		return fmt.Errorf("%w by %d s, where %d s is allowed: check both clocks", ErrTooNew, -age, limit)
	}
	return nil
}
