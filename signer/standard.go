package signer

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Standard is Standard Webhooks. A whsec_ secret makes v1 (HMAC-SHA256)
// signatures. A whsk_ key makes Ed25519 ones, which a whpk_ key verifies: v2a,
// which covers the option endpoint_id, or v1a with the option ed25519=v1a.
const Standard Dialect = "standard"

const (
	standardID        = "Webhook-Id"
	standardTimestamp = "Webhook-Timestamp"
	standardSignature = "Webhook-Signature"
)

var standardSecret = standardSecretOf(64)

// standardSecretOf is the form whose shared secrets have at most that many bytes.
func standardSecretOf(most int) secretForm {
	return secretForm{
		description: "whsec_ followed by 24 to " + strconv.Itoa(most) + " bytes in base64, or an Ed25519 key (whsk_ to sign, whpk_ to verify)",
		encode:      func(random []byte) string { return secretPrefix + base64.StdEncoding.EncodeToString(random) },
		parse: func(secret string) *key {
			if raw := decodeAfter(secretPrefix, secret); len(raw) >= 24 && len(raw) <= most {
				return newSharedKey(raw)
			}
			return parseEd25519Key(secret)
		},
	}
}

func init() {
	const s, m, h = time.Second, time.Minute, time.Hour
	dialects[Standard] = &rules{
		secret:  standardSecret,
		options: ed25519Options(v2a),
		retries: []time.Duration{5 * s, 5 * m, 30 * m, 2 * h, 5 * h, 10 * h, 14 * h, 20 * h, 24 * h},
		several: true,
		headers: []string{standardID, standardTimestamp, standardSignature},
		sign: func(k *keyring, m Message) ([]string, error) {
			timestamp, signatures, err := signStandard(k, m)
			return []string{m.ID, timestamp, signatures}, err
		},
		envelope: standardEnvelope,
		proofs:   []string{standardSignature},
		verify:   standardNames.verify,
	}
}

func standardEnvelope(dst []byte, _ *keyring, m Message, _ []byte) ([]byte, string) {
	dst = appendJSONString(append(dst, `{"type":`...), m.Type)
	if !m.CreatedAt.IsZero() {
		dst = append(appendTime(append(dst, `,"timestamp":"`...), m.CreatedAt), '"')
	}
	return append(dst, `,"data":`...), "}"
}

func signStandard(k *keyring, m Message) (timestamp, signatures string, err error) {
	// The dot separates the signed fields, and receivers disagree on bytes beyond ASCII.
	if strings.ContainsFunc(m.ID, func(r rune) bool { return r > '~' || r == '.' }) {
		return "", "", errors.New("the id can't be signed: Standard Webhooks needs printable ASCII with no dot")
	}
	text := strconv.AppendInt(make([]byte, 0, room), m.Time.Unix(), 10)
	seconds := string(text)
	for _, key := range k.keys {
		text = append(text, ' ')
		if key.private == nil {
			text = appendV1(text, key, m.ID, seconds, m.Body...)
			continue
		}
		scheme := k.option(optionScheme)
		signature := ed25519.Sign(key.private, k.ed25519Message(scheme, m.ID, seconds, m.Body...))
		text = base64.StdEncoding.AppendEncode(appendAll(text, scheme, ","), signature)
	}
	timestamp, signatures, _ = strings.Cut(string(text), " ") // one allocation holds both
	return timestamp, signatures, nil
}

func appendV1(dst []byte, k *key, id, timestamp string, body ...[]byte) []byte {
	sum := k.sha256.sum([]string{id, ".", timestamp, "."}, body...)
	return base64.StdEncoding.AppendEncode(append(dst, "v1,"...), sum[:])
}

// headerNames are those of the three headers, which Svix names differently.
type headerNames struct{ id, timestamp, signature string }

var standardNames = headerNames{standardID, standardTimestamp, standardSignature}

func (n headerNames) verify(k *keyring, h http.Header, body []byte, now time.Time) (string, error) {
	id, timestamp := firstOf(h, n.id), firstOf(h, n.timestamp)
	if id == "" {
		return "", missing(n.id)
	}
	// With a dot in the id, the end of a signed body could pass for a whole one.
	if strings.Contains(id, ".") {
		return "", malformed(n.id, "an id without a dot")
	}
	seconds, err := parseTimestamp(n.timestamp, timestamp)
	if err != nil {
		return "", err
	}
	if list := firstOf(h, n.signature); !matchStandard(k, list, id, timestamp, body) {
		return "", n.explain(k, list)
	}
	if err := checkAge(seconds, now); err != nil {
		return "", err
	}
	return id, nil
}

func matchStandard(k *keyring, list, id, timestamp string, body []byte) bool {
	for _, key := range k.keys {
		if key.public != nil {
			if k.matchEd25519(key.public, list, id, timestamp, body) {
				return true
			}
			continue
		}
		want := appendV1(make([]byte, 0, room), key, id, timestamp, body)
		for got := range strings.SplitSeq(list, " ") {
			if equal(got, want) {
				return true
			}
		}
	}
	return false
}

// explain tells a wrong signature from one of a kind that no key could check.
func (n headerNames) explain(k *keyring, list string) error {
	has := func(scheme string) bool { return strings.Contains(" "+list, " "+scheme+",") }
	for _, key := range k.keys {
		switch {
		case key.public != nil && has(v2a):
			return fmt.Errorf("%w: check the public key, the option %s, and that the body is the raw bytes received", ErrMismatch, OptionEndpointID)
		case key.public != nil && has(v1a), key.public == nil && has("v1"):
			return errMismatch
		}
	}
	if has("v1") || has(v1a) || has(v2a) {
		return fmt.Errorf("%w: v1 signatures need a whsec_ secret, and v1a and v2a ones a whpk_ key", ErrMismatch)
	}
	return malformed(n.signature, "a signature such as v1,<base64>")
}
