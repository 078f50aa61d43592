package signer

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"
)

const (
	// GitLab is GitLab's signing token: [Standard] v1 signatures, GitLab's
	// headers and no envelope. Its verifier never falls back to the legacy token.
	GitLab Dialect = "gitlab"
	// GitLabToken is GitLab's legacy token: the secret itself, in a header.
	// Nothing is signed, so only TLS protects it.
	GitLabToken Dialect = "gitlab-token"
)

const (
	gitlabToken    = "X-Gitlab-Token"
	idempotencyKey = "Idempotency-Key"
	optionInstance = "instance"
)

func init() {
	options := []Option{{Name: optionInstance, Default: "https://outbox-relay.invalid"}}
	common := []string{standardID, idempotencyKey, "X-Gitlab-Event-Uuid", "X-Gitlab-Event", "X-Gitlab-Webhook-Uuid", "X-Gitlab-Instance"}

	dialects[GitLab] = &rules{
		secret: secretForm{
			description: "whsec_ followed by exactly 32 bytes in base64 (for a legacy token, the dialect is gitlab-token)",
			encode:      standardSecret.encode,
			parse: func(secret string) *key {
				if raw := decodeAfter(secretPrefix, secret); len(raw) == 32 {
					return newSharedKey(raw)
				}
				return nil
			},
		},
		options: options,
		several: true,
		headers: slices.Concat(common, []string{standardTimestamp, standardSignature}),
		sign: func(k *keyring, m Message) ([]string, error) {
			timestamp, signatures, err := signStandard(k, m)
			return gitlabValues(k, m, timestamp, signatures), err
		},
		proofs: []string{standardSignature},
		verify: standardNames.verify,
	}

	dialects[GitLabToken] = &rules{
		secret:  textSecret,
		options: options,
		// GitLab sends a timestamp too, but nothing signs it, and stored endpoints may set that header themselves.
		headers: slices.Concat(common, []string{gitlabToken}),
		sign: func(k *keyring, m Message) ([]string, error) {
			return gitlabValues(k, m, k.oldest().shared), nil
		},
		proofs: []string{gitlabToken},
		verify: verifyGitLabToken,
	}
}

// gitlabValues fills the headers that both dialects have, and then those that differ.
func gitlabValues(k *keyring, m Message, own ...string) []string {
	return append([]string{m.ID, m.ID, m.ID, m.Type, newUUID(), k.option(optionInstance)}, own...)
}

func verifyGitLabToken(k *keyring, h http.Header, _ []byte, _ time.Time) (string, error) {
	// Comparing digests keeps the token's length secret too.
	got := sha256.Sum256([]byte(firstOf(h, gitlabToken)))
	for _, key := range k.keys {
		if want := sha256.Sum256([]byte(key.shared)); subtle.ConstantTimeCompare(got[:], want[:]) == 1 {
			return firstOf(h, standardID, idempotencyKey), nil
		}
	}
	return "", fmt.Errorf("%w: %s is not the secret", ErrMismatch, gitlabToken)
}

// newUUID returns a version 4 UUID. It only labels a request, and need not be secret.
func newUUID() string {
	var u [16]byte
	binary.BigEndian.PutUint64(u[:8], rand.Uint64())
	binary.BigEndian.PutUint64(u[8:], rand.Uint64())
	u[6], u[8] = u[6]&0x0f|0x40, u[8]&0x3f|0x80
	text := hex.AppendEncode(make([]byte, 0, 36), u[:4])
	for _, group := range [][]byte{u[4:6], u[6:8], u[8:10], u[10:]} {
		text = hex.AppendEncode(append(text, '-'), group)
	}
	return string(text)
}
