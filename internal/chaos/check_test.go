package chaos

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func at(second float64) time.Time {
	return time.Unix(1_800_000_000, 0).Add(time.Duration(second * float64(time.Second)))
}

func span(start, end float64) Span { return Span{at(start), at(end)} }

func accepted(id string, arrived, ended float64) Request {
	return Request{ID: id, Body: 7, Arrived: at(arrived), Ended: at(ended), Verified: true, Accepted: true, Answered: true}
}

func refused(id string, arrived, ended float64) Request {
	r := accepted(id, arrived, ended)
	r.Accepted = false
	return r
}

// story is a history to alter. In it, a and then b were committed with one key, and each was sent once.
type story struct {
	History
	a, b     *Event
	toA, toB *Request
	more     []Request
}

func newStory() *story {
	s := &story{History: History{
		Events: []Event{
			{ID: "a", Key: "k", Body: 7, Turn: 1, Inserted: 1, TurnAt: at(1), Recorded: true},
			{ID: "b", Key: "k", Body: 7, Turn: 2, Inserted: 2, TurnAt: at(2), Recorded: true},
		},
		Requests: []Request{accepted("a", 10, 11), accepted("b", 12, 13)},
	}}
	s.a, s.b, s.toA, s.toB = &s.Events[0], &s.Events[1], &s.Requests[0], &s.Requests[1]
	return s
}

func (s *story) send(r Request) { s.more = append(s.more, r) }

func (s *story) fault(kind Kind, start, end float64) {
	s.Faults = append(s.Faults, Fault{Kind: kind, Span: span(start, end)})
}

func (s *story) evict(start, thawed float64) {
	s.fault(LongFreeze, start, thawed)
	s.Freezes = append(s.Freezes, Freeze{span(start, thawed), true})
}

func (s *story) sendBFirst()   { *s.toB = accepted("b", 8, 9) }
func (s *story) insertBFirst() { s.b.Inserted = 0 }
func (s *story) heal(start, end float64) {
	s.Heals = append(s.Heals, span(start, end))
}

// linger has a stay at the receiver, with its sender gone, while its retry and b come and go.
func (s *story) linger() {
	late := accepted("a", 7, 14)
	late.HungUp = true
	s.send(late)
}

// contest has the sender of the lingering request still wait when the retry comes.
func (s *story) contest() {
	s.linger()
	s.more[0].Contested, s.toA.Contested = true, true
}

func (s *story) check() Verdict {
	s.Requests = append(s.Requests, s.more...)
	return Check(&s.History)
}

func TestCheckCatchesEachViolation(t *testing.T) {
	for name, c := range map[string]struct {
		alter func(*story)
		want  Violation
	}{
		"never sent":            {func(s *story) { s.Requests = s.Requests[:1] }, Lost},
		"only ever refused":     {func(s *story) { s.toB.Accepted = false }, Lost},
		"lost in a failover":    {func(s *story) { s.Requests = s.Requests[:1]; s.fault(Failover, 0, 20); s.heal(0, 20) }, Lost},
		"rolled back":           {func(s *story) { s.send(refused("c", 20, 21)) }, Uncommitted},
		"rolled back, failover": {func(s *story) { s.send(accepted("c", 20, 21)); s.fault(Failover, 0, 30) }, Uncommitted},
		"erased long before":    {func(s *story) { s.b.ErasedAt = at(4); s.fault(Failover, 3, 5) }, Uncommitted},
		"no attempt":            {func(s *story) { s.b.Recorded = false }, Unrecorded},
		"signature":             {func(s *story) { s.toA.Verified = false }, Unverified},
		"body unlike the row":   {func(s *story) { s.a.Body++ }, WrongBody},
		"body changed on retry": {func(s *story) { s.send(refused("a", 5, 6)); s.more[0].Body++ }, WrongBody},
		"before it was due":     {func(s *story) { s.b.DeliverAt = at(12.5) }, Early},

		"swapped":                    {(*story).sendBFirst, OutOfOrder},
		"swapped in one transaction": {func(s *story) { s.b.Turn = s.a.Turn; s.sendBFirst() }, OutOfOrder},
		"tried too soon":             {func(s *story) { s.send(refused("b", 8, 9)) }, OutOfOrder},
		"insertion order, no heal":   {func(s *story) { s.insertBFirst(); s.sendBFirst() }, OutOfOrder},
		"heal in neither order":      {func(s *story) { s.sendBFirst(); s.heal(3, 20) }, OutOfOrder},
		"heal before the commit":     {func(s *story) { s.insertBFirst(); s.sendBFirst(); s.heal(0, 1.5) }, OutOfOrder},
		"heal after the request":     {func(s *story) { s.insertBFirst(); s.sendBFirst(); s.heal(9, 20) }, OutOfOrder},
		"a heal excuses one of two": {func(s *story) {
			s.insertBFirst()
			s.sendBFirst()
			s.heal(3, 20)
			s.Events = append(s.Events, Event{ID: "first", Key: "k", Body: 7, Inserted: -1, Recorded: true})
			s.send(accepted("first", 9.2, 9.4))
		}, OutOfOrder},

		"one event twice at once":   {func(s *story) { s.send(refused("a", 9, 10.5)) }, Overlap},
		"two events at once":        {func(s *story) { s.send(accepted("a", 11.5, 12.5)); s.fault(Kill, 11.2, 11.4) }, Overlap},
		"hung up for no reason":     {(*story).linger, Overlap},
		"hung up in a clean stop":   {func(s *story) { s.linger(); s.fault(CleanStop, 8, 9) }, Overlap},
		"another request timed out": {func(s *story) { s.send(refused("a", 9, 10.5)); s.a.TimedOut = true }, Overlap},
		"two leaders at once":       {func(s *story) { s.contest(); s.fault(Cut, 8, 20) }, Overlap},
		"long after a thaw":         {func(s *story) { s.send(refused("a", 9, 10.5)); s.evict(-20, 3) }, Overlap},

		"repeat out of the blue":     {func(s *story) { s.send(accepted("a", 20, 21)) }, Repeated},
		"repeat after a clean stop":  {func(s *story) { s.send(accepted("a", 20, 21)); s.fault(CleanStop, 14, 19) }, Repeated},
		"repeat before the kill":     {func(s *story) { s.send(accepted("a", 14, 15)); s.fault(Kill, 16, 17) }, Repeated},
		"sent after the kill, twice": {func(s *story) { s.send(accepted("a", 20, 21)); s.fault(Kill, 5, 6) }, Repeated},
		"repeat of old work":         {func(s *story) { s.send(accepted("a", 40, 41)); s.fault(Kill, 38, 39) }, Repeated},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory()
			c.alter(s)
			v := s.check()
			require.Equal(t, []Violation{c.want}, slices.Collect(maps.Keys(v.Violations)), v.Examples)
			report := &Report{Verdict: v}
			require.False(t, report.OK())
			require.Contains(t, report.String(), v.Examples[c.want][0])
		})
	}
}

func TestCheckAllowsAndCountsTheStatedLimits(t *testing.T) {
	for name, c := range map[string]struct {
		alter   func(*story)
		excused map[Excuse]int
		repeats int
	}{
		"nothing amiss":       {alter: func(*story) {}},
		"a retry":             {alter: func(s *story) { s.send(refused("a", 5, 6)) }},
		"a dropped answer":    {alter: func(s *story) { s.toA.Answered = false; s.send(accepted("a", 11.2, 11.4)) }},
		"no keys":             {alter: func(s *story) { s.a.Key, s.b.Key = "", ""; *s.toB = accepted("b", 9, 12) }},
		"other keys":          {alter: func(s *story) { s.b.Key = "other"; *s.toB = accepted("b", 9, 12) }},
		"scheduled":           {alter: func(s *story) { s.a.DeliverAt = at(9.5); s.sendBFirst() }},
		"commit order":        {alter: (*story).insertBFirst},
		"erased and not sent": {alter: func(s *story) { s.b.ErasedAt = at(4); s.Requests = s.Requests[:1] }},
		"repeat after a kill": {alter: func(s *story) { s.send(accepted("a", 15, 16)); s.fault(Kill, 13, 17) }, repeats: 1},
		"repeat after a timeout": {
			alter: func(s *story) { s.send(accepted("a", 11.2, 11.4)); s.a.TimedOut = true }, repeats: 1,
		},
		"erased once sent": {
			alter:   func(s *story) { s.b.ErasedAt, s.b.Recorded = at(14), false; s.fault(Failover, 1, 15) },
			excused: map[Excuse]int{Erased: 1},
		},
		"healed": {
			alter:   func(s *story) { s.insertBFirst(); s.sendBFirst(); s.heal(3, 20) },
			excused: map[Excuse]int{HealOrder: 1},
		},
		"timed out":        {alter: func(s *story) { s.linger(); s.a.TimedOut = true }, excused: map[Excuse]int{LandedLate: 1}},
		"cut off":          {alter: func(s *story) { s.linger(); s.fault(Kill, 8, 9) }, excused: map[Excuse]int{LandedLate: 1}},
		"frozen in flight": {alter: func(s *story) { s.contest(); s.evict(7.5, 14) }, excused: map[Excuse]int{SenderFroze: 1}},
		"thawed": {
			alter:   func(s *story) { s.send(accepted("a", 12.5, 12.6)); s.evict(-10, 12.4) },
			excused: map[Excuse]int{SenderFroze: 1}, repeats: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory()
			c.alter(s)
			v := s.check()
			require.Empty(t, v.Examples)
			require.True(t, maps.Equal(c.excused, v.Excused), v.Excused)
			require.Equal(t, c.repeats, v.Repeats)
		})
	}
}
