package endpoint

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Format says what surrounds the payload in a request's body.
type Format string

// The formats.
const (
	Native Format = "native" // the dialect's own envelope
	Raw    Format = "raw"    // the payload alone
)

// maxCopied is the largest payload that is copied into its envelope. A body in
// one piece is sent with one write; a large one is better not held twice.
const maxCopied = 16 << 10

// Body returns the event's body, as pieces to be sent one after another. They
// may share memory with the payload, whose bytes are never re-encoded.
func (e *Endpoint) Body(ev *event.Event) [][]byte {
	if e.Format == Raw {
		return [][]byte{ev.Payload}
	}
	const tail = "}"
	room := len(`{"type":"","timestamp":"2006-01-02T15:04:05.999999999Z","data":}`) + len(ev.Type)
	if len(ev.Payload) > maxCopied {
		return [][]byte{appendStandardHead(make([]byte, 0, room), ev), ev.Payload, []byte(tail)}
	}
	body := appendStandardHead(make([]byte, 0, room+len(ev.Payload)), ev)
	return [][]byte{append(append(body, ev.Payload...), tail...)}
}

func appendStandardHead(dst []byte, ev *event.Event) []byte {
	dst = append(dst, `{"type":`...)
	dst = appendJSONString(dst, ev.Type)
	// An adopted table may have no timestamp, and one that we made up would differ between repeats.
	if !ev.CreatedAt.IsZero() {
		dst = append(dst, `,"timestamp":"`...)
		dst = append(ev.CreatedAt.UTC().AppendFormat(dst, time.RFC3339Nano), '"')
	}
	return append(dst, `,"data":`...)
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
