package endpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/signer"
)

// Format says what surrounds the payload in a request's body.
type Format string

// The formats.
const (
	Native Format = "native" // the dialect's own envelope
	Raw    Format = "raw"    // the payload alone
)

// setSigning reads the settings that depend on the dialect, and builds the signer.
func (e *Endpoint) setSigning(s Settings) (problems Problems) {
	var err error
	e.Dialect, err = signer.ParseDialect(s.Dialect)
	problems.add("dialect", err)
	problems.add("secret", e.addSecret(s.Secret))
	if s.PreviousSecret != "" && s.PreviousSecret != s.Secret {
		problems.add("previous-secret", e.addSecret(s.PreviousSecret))
	}
	e.Format, err = ParseKeyword(s.Format, Native, Raw)
	problems.add("format", err)
	options, err := e.resolveOptions(s.Options)
	problems.add("options", err)
	e.Options = options.String()
	if len(problems) > 0 {
		return problems
	}
	config := signer.Config{Dialect: e.Dialect, Secrets: e.secrets[:1], Options: options, Raw: e.Format == Raw}
	e.signer, err = config.NewSigner()
	problems.add("secret", err)
	if config.Secrets = e.secrets; len(e.secrets) > 1 {
		e.rotation, err = config.NewSigner()
		problems.add("previous-secret", err)
	}
	return problems
}

// Signer returns what makes the body and the dialect's headers for a request at this time.
func (e *Endpoint) Signer(at time.Time) *signer.Signer {
	if e.rotating(at) {
		return e.rotation
	}
	return e.signer
}

func (e *Endpoint) rotating(at time.Time) bool {
	return e.rotation != nil && (e.previousUntil.IsZero() || at.Before(e.previousUntil))
}

func (e *Endpoint) addSecret(secret string) error {
	if secret == "" {
		return fmt.Errorf("is required: make one with `outbox-relay keygen --dialect %s`", cmp.Or(e.Dialect, signer.Standard))
	}
	if e.Dialect == "" {
		return nil // a secret's form depends on the dialect, which is wrong
	}
	e.secrets = append(e.secrets, secret)
	_, err := signer.NewSigner(e.Dialect, secret)
	return err
}

func (e *Endpoint) resolveOptions(text string) (signer.Options, error) {
	given, err := signer.ParseOptions(text)
	if err != nil || e.Dialect == "" {
		return nil, err
	}
	_, named := given[signer.OptionEndpointID]
	if !named && slices.ContainsFunc(e.Dialect.Options(), func(o signer.Option) bool { return o.Name == signer.OptionEndpointID }) {
		given[signer.OptionEndpointID] = strings.ReplaceAll(e.Name, ".", "~") // it may hold no dot, and no name holds a ~
	}
	return e.Dialect.Resolve(given)
}

// SignsWithPreviousOnly reports whether the secret is waiting for a rotation to
// end, because the dialect has room for one signature.
func (e *Endpoint) SignsWithPreviousOnly() bool {
	return e.rotating(time.Now()) && !e.Dialect.SignsWithEverySecret()
}
