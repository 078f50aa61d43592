package signer

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// GitHub signs the body alone, so a captured request can be replayed under any
// id and type. The option sha1=true also sends the legacy SHA-1 header, and
// accepts it from a request that has no SHA-256 one.
const GitHub Dialect = "github"

const (
	githubSHA256   = "X-Hub-Signature-256"
	githubSHA1     = "X-Hub-Signature"
	githubDelivery = "X-Github-Delivery"
)

func init() {
	dialects[GitHub] = &rules{
		secret:  textSecret,
		options: []Option{switchOption("sha1")},
		headers: []string{githubSHA256, githubSHA1, "X-Github-Event", githubDelivery},
		sign:    signGitHub,
		proofs:  []string{githubSHA256, githubSHA1},
		verify:  verifyGitHub,
	}
}

func signGitHub(k *keyring, m Message) ([]string, error) {
	text := appendGitHub(make([]byte, 0, room), k.oldest(), false, m.Body...)
	split := len(text)
	if k.option("sha1") == "true" {
		text = appendGitHub(text, k.oldest(), true, m.Body...)
	}
	both := string(text)
	return []string{both[:split], both[split:], m.Type, m.ID}, nil
}

func appendGitHub(dst []byte, k *key, legacy bool, body ...[]byte) []byte {
	if legacy {
		sum := k.sha1.sum(nil, body...)
		return hex.AppendEncode(append(dst, "sha1="...), sum[:sha1.Size])
	}
	sum := k.sha256.sum(nil, body...)
	return hex.AppendEncode(append(dst, "sha256="...), sum[:])
}

func verifyGitHub(k *keyring, h http.Header, body []byte, _ time.Time) (string, error) {
	name, prefix := githubSHA256, "sha256="
	legacy := firstOf(h, name) == ""
	if legacy {
		if k.option("sha1") != "true" {
			return "", fmt.Errorf("%w %s: only SHA-1 was sent, which the option sha1=true accepts", ErrMissingHeader, name)
		}
		name, prefix = githubSHA1, "sha1="
	}
	got := firstOf(h, name)
	if !strings.HasPrefix(got, prefix) {
		return "", malformed(name, prefix+"<hex>")
	}
	for _, key := range k.keys {
		if equal(got, appendGitHub(make([]byte, 0, room), key, legacy, body)) {
			return firstOf(h, githubDelivery), nil
		}
	}
	return "", errMismatch
}
