package signer

import "fmt"

// Config is the long form of the arguments to [NewSigner] and [NewVerifier].
type Config struct {
	Dialect Dialect
	// Secrets are the live secrets, the newest first. Space around one is ignored.
	Secrets []string
	// Options holds any of the dialect's [Dialect.Options]. The rest take their defaults.
	Options Options

	// Raw makes a signer send the payload without the dialect's envelope. Where
	// the envelope would have held the id, a Webhook-Id header does.
	Raw bool
	// MaxBody is the most bytes that a verifier reads from a request. Zero means [DefaultMaxBody].
	MaxBody int64
}

// keyring is a Config, checked and ready for use.
type keyring struct {
	rules   *rules
	keys    []*key
	options []string // in the order of the rules'; a map would be most of a signer's memory
	raw     bool
}

func (c Config) keyring(signing bool) (*keyring, error) {
	r, err := c.Dialect.rules()
	if err != nil {
		return nil, err
	}
	ring := &keyring{rules: r, raw: c.Raw}
	options, err := c.Dialect.Resolve(c.Options)
	if err != nil {
		return nil, err
	}
	for _, o := range r.options {
		ring.options = append(ring.options, options[o.Name])
	}
	secrets := c.Secrets
	if len(secrets) == 0 {
		secrets = []string{""} // refused below, with the same advice as an empty one
	}
	for i, secret := range secrets {
		k, err := r.secret.read(secret, signing)
		if err != nil {
			which := "the secret"
			if len(secrets) > 1 {
				which = fmt.Sprintf("secret %d of %d", i+1, len(secrets))
			}
			advice := "copy it from the sender, or make one"
			if signing {
				advice = "make one"
			}
			return nil, fmt.Errorf("%s %w: %s with `outbox-relay keygen --dialect %s`", which, err, advice, c.Dialect)
		}
		ring.keys = append(ring.keys, k)
	}
	return ring, nil
}

// option is empty for one that the dialect does not take.
func (k *keyring) option(name string) string {
	for i := range k.options {
		if k.rules.options[i].Name == name {
			return k.options[i]
		}
	}
	return ""
}

// oldest is the key that signs where a header holds one value. During a
// rotation it is the only one that the receiver is sure to have.
func (k *keyring) oldest() *key {
	return k.keys[len(k.keys)-1]
}
