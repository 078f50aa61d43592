package store

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Delivery is one event on its way to one endpoint.
type Delivery struct {
	Event    *event.Event
	Endpoint string
	Parcel   int64 // the event's stored copy, or 0 if the delivery has no row

	Key KeyHash
	Seq int64 // the row's place in its key's order, or 0 if it has none

	Attempts    int
	Failures    int
	NextAttempt time.Time
	LastError   string
	LastCause   string
	Dead        bool
	// Unjudged means that the endpoint's filter has to pass it before its first attempt.
	Unjudged bool

	blocked bool
}

// CauseFilter is the LastCause of a delivery that is dead because its endpoint's filter failed.
const CauseFilter = "filter"

// KeyHash stands for an ordering key, which may be too long to index. Zero is
// no key. Two keys that collide merely share one order.
type KeyHash int64

// HashKey hashes a key. Stored rows depend on it, so it can never change.
func HashKey(key string) KeyHash {
	if key == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(key))
	return KeyHash(binary.BigEndian.Uint64(sum[:]) | 1)
}

// Queue names one key's order at one endpoint.
type Queue struct {
	Endpoint string
	Key      KeyHash
}

func (d *Delivery) queue() Queue { return Queue{d.Endpoint, d.Key} }

// ordered reports whether the row holds a place in its key's order.
func (d *Delivery) ordered() bool { return d.Seq != 0 && !d.Dead }

// mutableColumns are those of a row that change over its life.
var mutableColumns = []string{"state", "next_attempt_at", "dead_since", "key_hash", "seq", "blocked", "attempts", "failures", "last_error", "last_cause"}

// values gives mutableColumns.
func (d *Delivery) values() []any {
	v := []any{"pending", d.NextAttempt, nil, nil, nil, d.blocked, d.Attempts, d.Failures, orNull(d.LastError), orNull(d.LastCause)}
	if d.Dead {
		v[0], v[1], v[2] = "dead", nil, time.Now()
	}
	if d.ordered() {
		v[3], v[4] = int64(d.Key), d.Seq
	}
	return v
}
