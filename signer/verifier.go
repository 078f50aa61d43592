package signer

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// Tolerance is how far a signed timestamp may be from the clock, either way.
const Tolerance = 300 * time.Second

// Each error from Verify wraps one of these, to say which check failed. The
// signature is checked before the age, so the last two are about a genuine request.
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
	ring    *keyring
	maxBody int64
}

// NewVerifier returns a verifier that accepts a signature by any of the secrets.
func NewVerifier(d Dialect, secrets ...string) (*Verifier, error) {
	return Config{Dialect: d, Secrets: secrets}.NewVerifier()
}

// NewVerifier is the package's [NewVerifier], with options.
func (c Config) NewVerifier() (*Verifier, error) {
	if c.MaxBody < 0 {
		return nil, errors.New("MaxBody is negative: give a number of bytes, or 0 for the default")
	}
	ring, err := c.keyring(false)
	if err != nil {
		return nil, err
	}
	return &Verifier{ring: ring, maxBody: cmp.Or(c.MaxBody, DefaultMaxBody)}, nil
}

// Verify checks a request's headers against its raw body, and returns the id to
// deduplicate on. The id is empty if the request has none, as a Slack command
// does not: such a request is no duplicate of another.
func (v *Verifier) Verify(h http.Header, body []byte) (id string, err error) {
	return v.VerifyAt(h, body, time.Now())
}

// VerifyAt is Verify for a request that was received at the given time.
func (v *Verifier) VerifyAt(h http.Header, body []byte, received time.Time) (id string, err error) {
	if err := v.requireProof(h); err != nil {
		return "", err
	}
	return v.ring.rules.verify(v.ring, h, body, received)
}

// Challenge returns the text to answer with if a verified body is the vendor's
// check of a new URL, such as Slack's url_verification. Otherwise it returns "".
func (v *Verifier) Challenge(body []byte) string {
	if v.ring.rules.challenge == nil {
		return ""
	}
	return v.ring.rules.challenge(body)
}

func (v *Verifier) requireProof(h http.Header) error {
	if proofs := v.ring.rules.proofs; firstOf(h, proofs...) == "" {
		return missing(proofs[0])
	}
	return nil
}

func missing(header string) error {
	return fmt.Errorf("%w %s: check the sender's dialect, and that no proxy removes it", ErrMissingHeader, header)
}

func malformed(header, want string) error {
	return fmt.Errorf("%w %s: it must hold %s", ErrMalformedHeader, header, want)
}

func parseTimestamp(header, text string) (int64, error) {
	if text == "" {
		return 0, missing(header)
	}
	seconds, err := strconv.ParseUint(text, 10, 62)
	if err != nil {
		return 0, malformed(header, "a Unix time in seconds")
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
