package signer

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

const secretPrefix = "whsec_"

// secretForm is how a dialect writes its secrets.
type secretForm struct {
	// description completes the sentence "the secret must be ...".
	description string
	encode      func(random []byte) string
	// parse returns nil for a secret of another form.
	parse func(secret string) *key
}

// textSecret is a secret whose text is the key, however much it looks encoded.
var textSecret = secretForm{
	description: "one line of text, and not an Ed25519 key",
	encode:      hex.EncodeToString,
	parse:       parseTextSecret,
}

func parseTextSecret(secret string) *key {
	if secret == "" || !utf8.ValidString(secret) || strings.ContainsFunc(secret, unicode.IsControl) ||
		strings.HasPrefix(secret, privatePrefix) || strings.HasPrefix(secret, publicPrefix) {
		return nil
	}
	return newSharedKey([]byte(secret))
}

func (f secretForm) read(secret string, signing bool) (*key, error) {
	k := f.parse(strings.TrimSpace(secret))
	if k == nil {
		return nil, errors.New("must be " + f.description)
	}
	if signing && k.public != nil && k.private == nil {
		return nil, errors.New("is a public key, but signing needs the " + privatePrefix + " key of the pair")
	}
	return k, nil
}

// GenerateSecret returns a new secret of 256 random bits, in the dialect's form.
func GenerateSecret(d Dialect) (string, error) {
	r, err := d.rules()
	if err != nil {
		return "", err
	}
	return r.secret.encode(randomKey()), nil
}

func randomKey() []byte {
	random := make([]byte, 32)
	_, _ = rand.Read(random) // documented never to fail
	return random
}
