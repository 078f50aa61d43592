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
