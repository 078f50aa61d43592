package signer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Message is one attempt to send a webhook.
type Message struct {
	// ID stays the same over all attempts, so that receivers can deduplicate.
	ID string
	// Type names the event, such as "order.paid".
	Type string
	// CreatedAt is when the event happened. If it is zero, none is sent.
	CreatedAt time.Time
	// Body is the request's body. It may come in several pieces, so that a
	// large payload need not be copied into its envelope.
	Body [][]byte

	// Time is when this attempt is made, or zero for now. Receivers refuse an old one.
	Time time.Time
	// Retry counts the attempts before this one, and LastFailure says how the last ended.
	Retry       int
	LastFailure Failure
}

// Failure is the kind of an attempt's failure, which some dialects report on the retry.
type Failure string

// The kinds of failure. Any other value stands for an unknown one.
const (
	FailedTimeout    Failure = "timeout"
	FailedConnection Failure = "connection"
	FailedTLS        Failure = "tls"
	FailedRedirect   Failure = "redirect"
	FailedStatus     Failure = "status"
)

// Signer signs webhooks. It is safe for concurrent use.
type Signer struct {
	ring *keyring
	// envelopeSize leaves out the id and the type.
	envelopeSize int
}

// NewSigner returns a signer for the live secrets, the newest first. Each of
// them signs where the dialect allows several signatures; elsewhere the oldest does.
func NewSigner(d Dialect, secrets ...string) (*Signer, error) {
	return Config{Dialect: d, Secrets: secrets}.NewSigner()
}

// NewSigner is the package's [NewSigner], with options.
func (c Config) NewSigner() (*Signer, error) {
	ring, err := c.keyring(true)
	if err != nil {
		return nil, err
	}
	return &Signer{ring: ring, envelopeSize: measureEnvelope(ring)}, nil
}

// NewRequest returns a signed POST of the JSON payload in the dialect's
// envelope. It ignores m.Body. Make a new request for each attempt.
func (s *Signer) NewRequest(ctx context.Context, url string, m Message, payload []byte) (*http.Request, error) {
	m.Body = s.AppendBody(nil, m, payload)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(bytes.Join(m.Body, nil)))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if err := s.Sign(req.Header, m); err != nil {
		return nil, err
	}
	return req, nil
}

// Sign sets the dialect's headers in h. It fails only for a message that the
// dialect can't carry, so trying again does not help.
func (s *Signer) Sign(h http.Header, m Message) error {
	values, err := s.headerValues(m)
	for i, value := range values {
		if name := s.ring.rules.headers[i]; value == "" {
			delete(h, name)
		} else {
			h[name] = values[i : i+1 : i+1] // one array backs them all
		}
	}
	return err
}

// AppendHeaders is [Signer.Sign] for a client that writes HTTP/1.1 itself: it appends a line for each header.
func (s *Signer) AppendHeaders(dst []byte, m Message) ([]byte, error) {
	values, err := s.headerValues(m)
	for i, value := range values {
		if value != "" {
			dst = appendAll(dst, s.ring.rules.headers[i], ": ", value, "\r\n")
		}
	}
	return dst, err
}

// headerValues has one for each of the dialect's headers, or none if it fails.
func (s *Signer) headerValues(m Message) ([]string, error) {
	if m.Time.IsZero() {
		m.Time = time.Now()
	}
	// A header would lose this space: HTTP/1 trims it and HTTP/2 forbids it.
	m.Type = strings.Trim(m.Type, " ")
	if m.ID == "" {
		return nil, errors.New("the id is empty: receivers need one to deduplicate")
	}
	values, err := s.ring.rules.sign(s.ring, m)
	if err != nil {
		return nil, err
	}
	for i, value := range values {
		if !fitsHeader(value) {
			return nil, fmt.Errorf("the %s header can't hold a control character, or a space at either end: change the id or the type", s.ring.rules.headers[i])
		}
	}
	return values, nil
}

func fitsHeader(value string) bool {
	for i := range len(value) {
		if c := value[i]; c < ' ' || c == 0x7f {
			return false
		}
	}
	return value == "" || value[0] != ' ' && value[len(value)-1] != ' '
}

// StopsRetries reports whether a failed response's headers ask, in the
// dialect's own way, that this message not be sent again.
func (s *Signer) StopsRetries(response http.Header) bool {
	stop := s.ring.rules.noRetry
	return stop.name != "" && firstOf(response, stop.name) == stop.value
}
