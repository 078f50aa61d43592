package chaos

import (
	"fmt"
	"slices"
	"time"
)

// Violation is a way to break a promise.
type Violation string

// The violations that Check looks for.
const (
	Lost        Violation = "lost"
	Uncommitted Violation = "sent but never committed"
	Unrecorded  Violation = "accepted with no attempt on record"
	Unverified  Violation = "bad signature"
	WrongBody   Violation = "wrong body"
	Early       Violation = "sent before deliver_at"
	OutOfOrder  Violation = "out of order"
	Overlap     Violation = "two of a key in flight"
	Repeated    Violation = "repeated without cause"
)

// Excuse is a stated limit of the promises.
type Excuse string

// The limits that Check allows for.
const (
	Erased      Excuse = "sent, then erased by a failover"
	LandedLate  Excuse = "landed late after its sender gave up"
	SenderFroze Excuse = "landed late after its sender froze"
	HealOrder   Excuse = "healed in insertion order"
)

const examplesKept = 5

// Verdict is what Check found.
type Verdict struct {
	Events, Requests int
	// Repeats counts the requests for events whose 2xx had been sent already.
	Repeats int
	// RepeatReach is the longest time from such a 2xx to the fault that undid it.
	RepeatReach time.Duration

	Violations map[Violation]int
	Examples   map[Violation][]string
	Excused    map[Excuse]int
}

// trail is an event and its requests, in the order of arrival.
type trail struct {
	*Event
	requests []*Request
	accepted time.Time // first; zero: never
}

type checker struct {
	*History
	Verdict
}

// Check compares what the receiver saw with what the database committed.
func Check(h *History) Verdict {
	c := &checker{h, Verdict{
		Requests:   len(h.Requests),
		Violations: map[Violation]int{}, Examples: map[Violation][]string{}, Excused: map[Excuse]int{},
	}}
	keys := map[string][]*trail{}
	for _, t := range c.trails() {
		c.checkDelivery(t)
		c.checkRequests(t)
		c.checkRepeats(t)
		if t.Key != "" {
			keys[t.Key] = append(keys[t.Key], t)
		}
	}
	for _, trails := range keys {
		c.checkOrder(trails)
		c.checkOneAtATime(trails)
	}
	return c.Verdict
}

func (c *checker) trails() []*trail {
	trails := make([]*trail, len(c.History.Events))
	byID := make(map[string]*trail, len(trails))
	for i := range trails {
		trails[i] = &trail{Event: &c.History.Events[i]}
		byID[trails[i].ID] = trails[i]
	}
	for i := range c.History.Requests {
		r := &c.History.Requests[i]
		t := byID[r.ID]
		if t == nil {
			c.violate(Uncommitted, "%q arrived at %s", r.ID, clock(r.Arrived))
			continue
		}
		t.requests = append(t.requests, r)
		if r.Accepted && (t.accepted.IsZero() || r.Ended.Before(t.accepted)) {
			t.accepted = r.Ended
		}
	}
	for _, t := range trails {
		slices.SortFunc(t.requests, func(a, b *Request) int { return a.Arrived.Compare(b.Arrived) })
	}
	return trails
}

func (c *checker) checkDelivery(t *trail) {
	if !t.ErasedAt.IsZero() {
		c.checkErased(t)
		return
	}
	c.Verdict.Events++
	switch {
	case t.accepted.IsZero():
		c.violate(Lost, "%s, committed at %s, had %d requests and none accepted", t.ID, clock(t.TurnAt), len(t.requests))
	case !t.Recorded:
		c.violate(Unrecorded, "%s was accepted at %s", t.ID, clock(t.accepted))
	}
}

// checkErased lets an erased event arrive only until the relay has recovered from that failover.
func (c *checker) checkErased(t *trail) {
	if len(t.requests) == 0 {
		return
	}
	last := t.requests[len(t.requests)-1].Arrived
	if c.anyFault(func(f Fault) bool { return f.Kind == Failover && f.holds(t.ErasedAt) && !last.After(f.End) }) {
		c.Excused[Erased]++
		return
	}
	c.violate(Uncommitted, "%s was erased at %s and arrived at %s", t.ID, clock(t.ErasedAt), clock(last))
}

func (c *checker) checkRequests(t *trail) {
	for _, r := range t.requests {
		if !r.Verified {
			c.violate(Unverified, "%s at %s", t.ID, clock(r.Arrived))
		}
		if r.Body != t.Body {
			c.violate(WrongBody, "%s at %s", t.ID, clock(r.Arrived))
		}
		if r.Arrived.Before(t.DeliverAt) {
			c.violate(Early, "%s was due at %s and arrived at %s", t.ID, clock(t.DeliverAt), clock(r.Arrived))
		}
	}
}

func (c *checker) violate(v Violation, format string, args ...any) {
	if c.Violations[v]++; c.Violations[v] <= examplesKept {
		c.Examples[v] = append(c.Examples[v], fmt.Sprintf(format, args...))
	}
}

// clock is a time of day, as the relay's log has it.
func clock(t time.Time) string { return t.Local().Format("15:04:05.000") }
