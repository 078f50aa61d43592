// Package event defines the outbox row as it travels through the relay.
package event

import "time"

// MaxPayload is the largest payload the relay sends, in bytes.
const MaxPayload = 25 << 20

// Event is one row of the outbox. It never changes once it has been read, so
// any number of deliveries may share it.
type Event struct {
	ID     string
	Type   string
	Key    string // empty: unordered
	Tenant string // empty: none

	// Payload is the row's JSON, byte for byte.
	Payload []byte
	// Headers is the row's JSON object of extra request headers, or nil.
	Headers []byte

	CreatedAt time.Time
	DeliverAt time.Time // zero: at once
	// CommittedMicros is the Unix time of its commit. It is 0 unless the event came straight from the stream.
	CommittedMicros int64

	// Problem says why the row can never be sent. It is empty for a usable row.
	Problem string
}

// Size is the number of bytes that the event's fields hold.
func (e *Event) Size() int {
	return len(e.ID) + len(e.Type) + len(e.Key) + len(e.Tenant) + len(e.Payload) + len(e.Headers)
}
