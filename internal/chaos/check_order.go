package chaos

import (
	"cmp"
	"slices"
	"time"
)

// checkOrder requires that no event of a key is even tried before all that
// were committed ahead of it have been accepted.
func (c *checker) checkOrder(trails []*trail) {
	// A scheduled event takes its place when it is due, which commit order does not tell.
	trails = slices.DeleteFunc(slices.Clone(trails), func(t *trail) bool {
		return t.accepted.IsZero() || !t.ErasedAt.IsZero() || !t.DeliverAt.IsZero()
	})
	slices.SortFunc(trails, func(a, b *trail) int {
		return cmp.Or(cmp.Compare(a.Turn, b.Turn), cmp.Compare(a.Inserted, b.Inserted))
	})
	allAccepted := make([]time.Time, len(trails)) // this event and all ahead of it
	for i, t := range trails {
		allAccepted[i] = t.accepted
		if i > 0 && allAccepted[i-1].After(t.accepted) {
			allAccepted[i] = allAccepted[i-1]
		}

		tried, excused := t.requests[0].Arrived, false
		for j := i - 1; j >= 0 && allAccepted[j].After(tried); j-- {
			ahead := trails[j]
			if !ahead.accepted.After(tried) {
				continue
			}
			if excused = c.healedBefore(t, ahead); !excused {
				c.violate(OutOfOrder, "key %s: %s arrived at %s, but %s was accepted only at %s",
					t.Key, t.ID, clock(tried), ahead.ID, clock(ahead.accepted))
				break
			}
		}
		if excused {
			c.Excused[HealOrder]++
		}
	}
}

// healedBefore reports whether a heal may have put t before an event that was
// committed ahead of it: t was inserted first, and the scan could have found both.
func (c *checker) healedBefore(t, ahead *trail) bool {
	return t.Inserted < ahead.Inserted && slices.ContainsFunc(c.Heals, func(heal Span) bool {
		return t.TurnAt.Before(heal.End) && heal.Start.Before(t.requests[0].Arrived)
	})
}

// checkOneAtATime requires that no two requests of a key are at the receiver together.
func (c *checker) checkOneAtATime(trails []*trail) {
	type visit struct {
		*Request
		of *trail
	}
	var visits, open []visit
	for _, t := range trails {
		for _, r := range t.requests {
			visits = append(visits, visit{r, t})
		}
	}
	slices.SortFunc(visits, func(a, b visit) int { return a.Arrived.Compare(b.Arrived) })

	late := map[*Request]Excuse{}
	for _, v := range visits {
		open = slices.DeleteFunc(open, func(o visit) bool { return !o.Ended.After(v.Arrived) })
		for _, o := range open {
			if excuse := c.lateness(o.Request, o.of); excuse != "" {
				late[o.Request] = excuse
			} else if excuse := c.lateness(v.Request, v.of); excuse != "" {
				late[v.Request] = excuse
			} else {
				c.violate(Overlap, "key %s: %s arrived at %s, while %s was there from %s to %s",
					v.of.Key, v.ID, clock(v.Arrived), o.ID, clock(o.Arrived), clock(o.Ended))
			}
		}
		open = append(open, v)
	}
	for _, excuse := range late {
		c.Excused[excuse]++
	}
}

// lateness says why a request may have been out of its sender's hands, if it may.
func (c *checker) lateness(r *Request, t *trail) Excuse {
	// A fault ends requests too, and can take the record of a timeout with it.
	cutOff := func(f Fault) bool {
		return f.Kind.abrupt() && !r.Arrived.After(f.End) && f.Start.Before(r.Ended.Add(repeatLimit))
	}
	switch {
	case c.justThawed(r):
		return SenderFroze
	case r.HungUp && (t.TimedOut || c.anyFault(cutOff)):
		return LandedLate
	}
	return ""
}

// justThawed reports whether r may be one that an evicted leader had begun before it froze.
func (c *checker) justThawed(r *Request) bool {
	return slices.ContainsFunc(c.Thaws, func(t time.Time) bool { return Span{t, t.Add(requestTimeout)}.holds(r.Arrived) })
}
