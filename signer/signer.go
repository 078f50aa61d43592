package signer

import (
	"net/http"
	"time"
)

// Message is one attempt to send a webhook.
type Message struct {
	// ID stays the same over all attempts, so that receivers can deduplicate.
	ID string
	// Time is when this attempt is made. Receivers refuse an old one.
	Time time.Time
	// Body is the request's body. It may come in several pieces, so that a
	// large payload need not be copied into its envelope.
	Body [][]byte
}

// Signer signs webhooks. It is safe for concurrent use.
type Signer struct {
	ring keyring
}

// NewSigner returns a signer for the live secrets, the newest first.
func NewSigner(d Dialect, secrets ...string) (*Signer, error) {
	ring, err := newKeyring(d, secrets)
	if err != nil {
		return nil, err
	}
	return &Signer{ring: ring}, nil
}

// Sign sets the dialect's headers in h. It fails only for a message that the
// dialect can't carry, so trying again does not help.
func (s *Signer) Sign(h http.Header, m Message) error {
	return s.ring.rules.sign(s.ring.keys, h, m)
}
