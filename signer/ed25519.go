package signer

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
)

const (
	privatePrefix = "whsk_"
	publicPrefix  = "whpk_"

	// v2a signs a digest that includes the endpoint's id, so one key pair can
	// serve many endpoints. v1a, its predecessor, signs what v1 does.
	v2a = "v2a"
	v1a = "v1a"

	optionScheme = "ed25519"
	// OptionEndpointID names the option that holds the id that v2a signatures
	// cover. It is never sent: sender and receiver are both configured with it.
	OptionEndpointID = "endpoint_id"

	// maxEd25519 bounds the work that a forged request can cause.
	maxEd25519 = 8
)

func ed25519Options(scheme string) []Option {
	return []Option{
		{Name: optionScheme, Default: scheme, Choices: []string{v2a, v1a}},
		{Name: OptionEndpointID, Default: "default", refuses: "."},
	}
}

// GenerateKeyPair returns a new Ed25519 key pair: the whsk_ key is the sender's
// secret, and the whpk_ key the receiver's. It fails for a dialect without them.
func GenerateKeyPair(d Dialect) (private, public string, err error) {
	r, err := d.rules()
	if err != nil {
		return "", "", err
	}
	private = privatePrefix + base64.StdEncoding.EncodeToString(randomKey())
	if r.secret.parse(private) == nil {
		return "", "", fmt.Errorf("the %s dialect has no Ed25519 signatures: use %s", d, Standard)
	}
	return private, PublicKey(private), nil
}

// PublicKey returns the whpk_ key that verifies what a whsk_ key signs. It is empty for any other secret.
func PublicKey(secret string) string {
	k := parseEd25519Key(secret)
	if k == nil {
		return ""
	}
	return publicPrefix + base64.StdEncoding.EncodeToString(k.public)
}

func parseEd25519Key(secret string) *key {
	if public := decodeAfter(publicPrefix, secret); len(public) == ed25519.PublicKeySize {
		return &key{public: public}
	}
	// Svix writes the seed and then the public key.
	raw := decodeAfter(privatePrefix, secret)
	if len(raw) != ed25519.SeedSize && len(raw) != ed25519.PrivateKeySize {
		return nil
	}
	private := ed25519.NewKeyFromSeed(raw[:ed25519.SeedSize])
	if !bytes.HasPrefix(private, raw) {
		return nil
	}
	return &key{private: private, public: private.Public().(ed25519.PublicKey)}
}

// decodeAfter returns nil unless text is the prefix and then base64.
func decodeAfter(prefix, text string) []byte {
	encoded, prefixed := strings.CutPrefix(text, prefix)
	raw, err := base64.StdEncoding.DecodeString(encoded)
	if !prefixed || err != nil {
		return nil
	}
	return raw
}

var plainSHA256 = hasher{sha256.New}

// ed25519Message returns the bytes that a scheme signs.
func (k *keyring) ed25519Message(scheme, id, timestamp string, body ...[]byte) []byte {
	if scheme == v2a {
		digest := plainSHA256.sum([]string{k.option(OptionEndpointID), ".", id, ".", timestamp, "."}, body...)
		return digest[:]
	}
	message := appendAll(make([]byte, 0, len(id)+len(timestamp)+2+size(body)), id, ".", timestamp, ".")
	for _, piece := range body {
		message = append(message, piece...)
	}
	return message
}

func (k *keyring) matchEd25519(public ed25519.PublicKey, list, id, timestamp string, body []byte) bool {
	tries := 0
	for entry := range strings.FieldsSeq(list) {
		scheme, encoded, _ := strings.Cut(entry, ",")
		if scheme != v2a && scheme != v1a {
			continue
		}
		if tries++; tries > maxEd25519 {
			break
		}
		signature := decodeAfter("", encoded)
		if len(signature) == ed25519.SignatureSize && ed25519.Verify(public, k.ed25519Message(scheme, id, timestamp, body), signature) {
			return true
		}
	}
	return false
}
