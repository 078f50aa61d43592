package signer

import (
	"crypto/hmac"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	standardID        = "Webhook-Id"
	standardTimestamp = "Webhook-Timestamp"
	standardSignature = "Webhook-Signature"

	standardSecretPrefix = "whsec_"
	standardScheme       = "v1,"
)

var standardHeaders = []string{standardID, standardTimestamp, standardSignature}

var standard = rules{
	headers:    standardHeaders,
	secretForm: standardSecretPrefix + " followed by 24 to 64 bytes in base64",
	newSecret: func(random []byte) string {
		return standardSecretPrefix + base64.StdEncoding.EncodeToString(random)
	},
	parseKey: parseStandardKey,
	sign:     signStandard,
	verify:   verifyStandard,
}

func parseStandardKey(secret string) ([]byte, bool) {
	encoded, prefixed := strings.CutPrefix(secret, standardSecretPrefix)
	raw, err := base64.StdEncoding.DecodeString(encoded)
	return raw, prefixed && err == nil && len(raw) >= 24 && len(raw) <= 64
}

func signStandard(keys []*key, h http.Header, m Message) error {
	if !validStandardID(m.ID) {
		return errors.New("the id can't be signed: Standard Webhooks needs printable ASCII, with no dot and no space at either end")
	}
	timestamp := strconv.FormatInt(m.Time.Unix(), 10)
	list := make([]byte, 0, 128)
	for i, k := range keys {
		if i > 0 {
			list = append(list, ' ')
		}
		list = appendStandardSignature(list, k, m.ID, timestamp, m.Body...)
	}
	// One array backs all three values.
	values := []string{m.ID, timestamp, string(list)}
	for i, name := range standardHeaders {
		h[name] = values[i : i+1 : i+1]
	}
	return nil
}

// validStandardID refuses the dot, which separates the signed fields, and
// whatever would not reach the receiver unchanged in a header.
func validStandardID(id string) bool {
	return id != "" && strings.TrimSpace(id) == id &&
		!strings.ContainsFunc(id, func(r rune) bool { return r < ' ' || r > '~' || r == '.' })
}

func appendStandardSignature(dst []byte, k *key, id, timestamp string, body ...[]byte) []byte {
	sum := k.sum([]string{id, ".", timestamp, "."}, body...)
	return base64.StdEncoding.AppendEncode(append(dst, standardScheme...), sum[:])
}

func verifyStandard(keys []*key, h http.Header, body []byte, now time.Time) (string, error) {
	if err := requireHeaders(h, standardHeaders); err != nil {
		return "", err
	}
	id, timestamp := h.Get(standardID), h.Get(standardTimestamp)
	seconds, err := parseTimestamp(standardTimestamp, timestamp)
	if err != nil {
		return "", err
	}
	// The signature goes first, so that an error about age is about a genuine request.
	if err := matchStandard(keys, h.Get(standardSignature), id, timestamp, body); err != nil {
		return "", err
	}
	if err := checkAge(seconds, now); err != nil {
		return "", err
	}
	return id, nil
}

func matchStandard(keys []*key, list, id, timestamp string, body []byte) error {
	known := false
	for _, k := range keys {
		want := appendStandardSignature(make([]byte, 0, 64), k, id, timestamp, body)
		for got := range strings.FieldsSeq(list) {
			if hmac.Equal([]byte(got), want) {
				return nil
			}
			known = known || strings.HasPrefix(got, standardScheme)
		}
	}
	if !known {
		return fmt.Errorf("%w %s: it holds no signature of the form v1,<base64>", ErrMalformedHeader, standardSignature)
	}
	return errMismatch
}
