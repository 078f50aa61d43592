// Package endpoint describes where events go: an endpoint's settings, which
// events it takes, the body it gets and when a failure is tried again.
package endpoint

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/outbox-relay/outbox-relay/signer"
)

// DefaultName is the name of the endpoint that the environment defines.
const DefaultName = "default"

// Endpoint is a receiver with its checked settings. Build one with New, and
// leave it unchanged once it is shared.
type Endpoint struct {
	Name string
	// URL has no userinfo, but its path and query may be secret: log Origin.
	URL     *url.URL
	Dialect signer.Dialect
	Format  Format
	// Options has a value for each of the dialect's options, as text, which is far smaller than a map.
	Options     string
	Route       Route
	Retry       Schedule
	Timeout     time.Duration
	Concurrency int
	// Rate is the most requests a second, or 0 for no limit.
	Rate float64
	// Stored is true of every endpoint but the default one. Its address is not trusted.
	Stored bool
	// TenantChosen means that a customer entered the URL, so the relay's client certificate is not for it.
	TenantChosen bool
	// Ordered says whether events with the same key are sent one at a time.
	Ordered bool
	// Headers go with every request. Their values are secret.
	Headers http.Header
	// TLS is nil unless the endpoint has its own CA or client certificate.
	TLS *TLS

	secrets []string      // the newest first
	user    *url.Userinfo // what the URL had
	// signer has the newest secret. rotation has both, if there are two, and signs before previousUntil.
	signer, rotation *signer.Signer
	previousUntil    time.Time
}

// Origin returns the URL's scheme, host and port, which are safe to log and store.
func (e *Endpoint) Origin() string {
	return e.URL.Scheme + "://" + e.URL.Host
}

// String keeps an endpoint's secrets out of anything that prints it.
func (e *Endpoint) String() string {
	return e.Name + " (" + e.Origin() + ")"
}

// Fingerprint is the same in every process for the same effective settings,
// and differs when any of them differs. It is stored, so it is slow on purpose
// (about 10 ms): a reader must not be able to test guesses at a secret cheaply.
func (e *Endpoint) Fingerprint() string {
	// fmt prints a map in the order of its keys.
	settings := fmt.Sprintf("%q %q %q %q %q %q %d %d %t %q %q", e.URL, e.Dialect, e.Format, e.Options, e.Route.Types, e.Retry,
		e.Timeout, e.Concurrency, e.Ordered, e.Headers, e.secrets)
	if e.Route.Filter != nil {
		settings += fmt.Sprintf(" filter %q", e.Route.Filter)
	}
	if e.Rate > 0 {
		settings += " " + formatRate(e.Rate)
	}
	if e.TLS != nil {
		settings += " tls " + e.TLS.ID
	}
	salt := []byte("outbox-relay endpoint " + e.Name)
	sum, err := pbkdf2.Key(sha256.New, settings, salt, 50_000, 16)
	if err != nil {
		panic(err) // only for key and salt lengths other than these
	}
	return hex.EncodeToString(sum)
}
