// Package outbox writes events for outbox-relay, inside the application's own
// transaction. An event is sent if that transaction commits, and only then.
package outbox

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"
)

// Event is a row of the events table. Only Type and Payload are required.
type Event struct {
	// ID is the webhook's id: up to 128 letters, digits, '_', '-' or ':'.
	// If it is empty, the event gets a UUIDv7.
	ID string
	// Type says what happened, such as "order.paid".
	Type string
	// Payload is a JSON object or array. These very bytes are signed and sent.
	Payload json.RawMessage
	// Key orders events: those that share one are sent one at a time.
	Key string
	// Tenant routes the event to that tenant's endpoints.
	Tenant string
	// Headers are extra request headers, such as traceparent.
	Headers map[string]string
	// DeliverAt holds the event back until that time.
	DeliverAt time.Time
}

// newID makes a UUIDv7 of the same layout as the column's default, which an
// INSERT … SELECT can't ask for on some of its rows only.
func newID(now time.Time) string {
	var b [16]byte
	fraction := uint64(now.Nanosecond()%1e6) * 4096 / 1e6
	binary.BigEndian.PutUint64(b[:], uint64(now.UnixMilli())<<16|0x7000|fraction)
	_, _ = rand.Read(b[8:]) // documented never to fail
	b[8] = b[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
