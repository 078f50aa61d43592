package signer

import (
	"fmt"
	"time"
	"unicode/utf8"
)

// AppendBody puts a JSON payload in the dialect's envelope, and appends the
// body to dst in up to three pieces, ready to be m.Body. One is the payload
// itself, whose bytes are never copied or re-encoded. Of m, only the ID, Type
// and CreatedAt count, so every attempt has the same body.
func (s *Signer) AppendBody(dst [][]byte, m Message, payload []byte) [][]byte {
	envelope := s.ring.rules.envelope
	if envelope == nil || s.ring.raw {
		return append(dst, payload)
	}
	head, tail := envelope(make([]byte, 0, s.envelopeSize+len(m.ID)+len(m.Type)), s.ring, m, payload)
	return append(dst, head, payload, append(head[len(head):], tail...))
}

// measureEnvelope tries the longest date, and the payload that needs most wrapping.
func measureEnvelope(k *keyring) int {
	if k.rules.envelope == nil {
		return 0
	}
	head, tail := k.rules.envelope(nil, k, Message{CreatedAt: time.Unix(1e10, 1)}, []byte("[]"))
	return len(head) + len(tail)
}

func size(body [][]byte) (n int) {
	for _, piece := range body {
		n += len(piece)
	}
	return n
}

// appendTime appends t in RFC 3339, or nothing if it is zero.
func appendTime(dst []byte, t time.Time) []byte {
	if t.IsZero() {
		return dst
	}
	return t.UTC().AppendFormat(dst, time.RFC3339Nano)
}

// appendJSONString escapes only what JSON requires. A byte that is not UTF-8 becomes U+FFFD.
func appendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}

// rawID returns the Webhook-Id header of a dialect whose id is in its envelope.
func (k *keyring) rawID(m Message) string {
	if k.raw {
		return m.ID
	}
	return ""
}
