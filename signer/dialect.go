// Package signer signs and verifies webhooks. It depends on the standard
// library alone, so a receiver can import it without the rest of the relay.
package signer

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Dialect names a way of signing: its headers, its secrets and what it signs.
type Dialect string

// Standard is Standard Webhooks, with v1 (HMAC-SHA256) signatures.
const Standard Dialect = "standard"

// rules is all that differs between dialects. Each dialect's file defines one.
type rules struct {
	// headers are those that sign sets, in canonical form.
	headers []string
	// secretForm completes the sentence "the secret must be ...".
	secretForm string

	newSecret func(random []byte) string
	parseKey  func(secret string) (key []byte, ok bool)
	sign      func(keys []*key, h http.Header, m Message) error
	verify    func(keys []*key, h http.Header, body []byte, now time.Time) (id string, err error)
}

var dialects = map[Dialect]*rules{
	Standard: &standard,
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
		return nil, fmt.Errorf("%.20q is not a dialect that this version knows: use one of %q",
			string(d), slices.Sorted(maps.Keys(dialects)))
	}
	return r, nil
}

// Sets reports whether signing in this dialect sets the named header.
func (d Dialect) Sets(header string) bool {
	r, ok := dialects[d]
	return ok && slices.Contains(r.headers, http.CanonicalHeaderKey(header))
}
