package signer

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// GenerateSecret returns a new secret of 256 random bits, in the dialect's form.
func GenerateSecret(d Dialect) (string, error) {
	r, err := d.rules()
	if err != nil {
		return "", err
	}
	random := make([]byte, 32)
	_, _ = rand.Read(random) // documented never to fail
	return r.newSecret(random), nil
}

// keyring holds an endpoint's live secrets, ready for use in one dialect.
type keyring struct {
	rules *rules
	keys  []*key
}

func newKeyring(d Dialect, secrets []string) (keyring, error) {
	r, err := d.rules()
	if err != nil {
		return keyring{}, err
	}
	if len(secrets) == 0 {
		secrets = []string{""} // refused below, with the same advice as an empty one
	}
	ring := keyring{rules: r}
	for i, secret := range secrets {
		raw, ok := r.parseKey(strings.TrimSpace(secret))
		if !ok {
			which := "the secret"
			if len(secrets) > 1 {
				which = fmt.Sprintf("secret %d of %d", i+1, len(secrets))
			}
			return keyring{}, fmt.Errorf("%s must be %s: make one with `outbox-relay keygen --dialect %s`",
				which, r.secretForm, d)
		}
		ring.keys = append(ring.keys, newKey(raw))
	}
	return ring, nil
}
