package signer

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Dialect names a vendor's way of sending webhooks: its secrets, signatures,
// headers and envelope.
type Dialect string

// rules is all that differs between dialects. Each dialect's file registers one.
type rules struct {
	secret  secretForm
	options []Option
	retries []time.Duration
	// several says that the signature header holds a list.
	several bool

	// headers are in canonical form. sign returns a value for each, in the same
	// order; an empty one is not sent.
	headers []string
	sign    func(k *keyring, m Message) ([]string, error)
	// envelope appends what goes before the payload, and returns what goes
	// after it. It is nil where the body is the payload alone.
	envelope func(dst []byte, k *keyring, m Message, payload []byte) (head []byte, tail string)
	// noRetry is the response header by which a receiver ends the retries.
	noRetry field

	// proofs are the headers that may carry the signature, the usual one first.
	proofs []string
	verify func(k *keyring, h http.Header, body []byte, now time.Time) (id string, err error)
	// challenge returns the answer to the vendor's check of a new URL, or "".
	challenge func(body []byte) string
}

type field struct{ name, value string }

var dialects = map[Dialect]*rules{}

// Dialects lists every dialect, by name.
func Dialects() []Dialect {
	return slices.Sorted(maps.Keys(dialects))
}

// ParseDialect returns the dialect of that name, in any letter case.
func ParseDialect(name string) (Dialect, error) {
	d := Dialect(strings.ToLower(strings.TrimSpace(name)))
	if _, err := d.rules(); err != nil {
		return "", err
	}
	return d, nil
}

func (d Dialect) rules() (*rules, error) {
	r, ok := dialects[d]
	if !ok {
		return nil, fmt.Errorf("%.20q is not a dialect: use one of %q", string(d), Dialects())
	}
	return r, nil
}

// rulesOrNone lets an unknown dialect answer questions as one with no features.
func (d Dialect) rulesOrNone() *rules {
	return cmp.Or(dialects[d], &noRules)
}

var noRules rules

// Sets reports whether the named header is one that [Signer.Sign] sets or removes.
func (d Dialect) Sets(header string) bool {
	return slices.Contains(d.rulesOrNone().headers, http.CanonicalHeaderKey(header))
}

// SignsWithEverySecret reports whether a request carries a signature for each
// live secret. If not, the oldest signs alone, and a receiver must accept both
// it and its successor before it is removed.
func (d Dialect) SignsWithEverySecret() bool {
	return d.rulesOrNone().several
}

// Retries returns the vendor's wait before each retry. Some vendors never retry.
func (d Dialect) Retries() []time.Duration {
	return slices.Clone(d.rulesOrNone().retries)
}

// Detect lists the dialects whose signature header a request has, the best fit
// first. It is for diagnosis: a receiver must not let the sender choose how it
// is verified.
func Detect(h http.Header) []Dialect {
	found := slices.DeleteFunc(Dialects(), func(d Dialect) bool { return firstOf(h, dialects[d].proofs...) == "" })
	fit := func(d Dialect) (score int) {
		for _, name := range dialects[d].headers {
			if firstOf(h, name) != "" {
				score++
			} else {
				score--
			}
		}
		return score
	}
	slices.SortStableFunc(found, func(a, b Dialect) int { return fit(b) - fit(a) })
	return found
}

// firstOf returns the value of the first header that has one. The names are canonical.
func firstOf(h http.Header, names ...string) string {
	for _, name := range names {
		if values := h[name]; len(values) > 0 && values[0] != "" {
			return values[0]
		}
	}
	return ""
}
