package chaos

import (
	"hash/maphash"
	"slices"
	"time"
)

// History is all that the checker knows of a run.
type History struct {
	Events   []Event   // from the database
	Heals    []Span    // from the database
	Requests []Request // from the receiver
	Faults   []Fault
	Freezes  []Freeze
}

// Event is a row that was committed to the outbox.
type Event struct {
	ID, Key string
	Body    uint64 // the digest of the body that the row calls for

	// Turn was drawn while its transaction held the lock of each of its keys,
	// so it gives a key's commit order. Inserted orders a transaction's rows.
	Turn, Inserted int64
	TurnAt         time.Time
	DeliverAt      time.Time // zero unless it is scheduled

	Recorded bool      // outbox.attempts has a success
	TimedOut bool      // outbox.attempts has a request that timed out
	ErasedAt time.Time // zero unless the old primary alone had it at a failover
}

// Request is a webhook that arrived.
type Request struct {
	ID             string
	Body           uint64
	Arrived, Ended time.Time

	Verified bool
	Accepted bool // the receiver acted on it
	Answered bool // and wrote an answer, instead of dropping the connection
	HungUp   bool // the sender had closed the connection by the end
	// Contested means that, at some moment, it and another of its key both had a sender waiting.
	Contested bool
}

// acknowledged reports whether the relay was sent a 2xx.
func (r Request) acknowledged() bool { return r.Accepted && r.Answered && !r.HungUp }

// Span is a stretch of time.
type Span struct{ Start, End time.Time }

func (s Span) holds(t time.Time) bool { return !t.Before(s.Start) && !t.After(s.End) }

// Fault lasts from the blow until the slot is next seen to move past it.
type Fault struct {
	Kind Kind
	Span
}

// Freeze is a time in which a relay did not run.
type Freeze struct {
	Span
	Replaced bool // another relay led by the end
}

func (h *History) anyFault(matches func(Fault) bool) bool {
	return slices.ContainsFunc(h.Faults, matches)
}

var digestSeed = maphash.MakeSeed()

// digest stands in for a body, since a soak has a million of them.
func digest(body []byte) uint64 { return maphash.Bytes(digestSeed, body) }
