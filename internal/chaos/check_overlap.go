package chaos

import "slices"

// visit is a request, and the event that it is for.
type visit struct {
	*Request
	of *trail
}

// checkOneAtATime requires that no two requests of a key are at the receiver together.
func (c *checker) checkOneAtATime(trails []*trail) {
	var visits, open []visit
	for _, t := range trails {
		for _, r := range t.requests {
			visits = append(visits, visit{r, t})
		}
	}
	slices.SortFunc(visits, func(a, b visit) int { return a.Arrived.Compare(b.Arrived) })

	late := map[visit]Excuse{}
	for _, v := range visits {
		open = slices.DeleteFunc(open, func(o visit) bool { return !o.Ended.After(v.Arrived) })
		for _, o := range open {
			contested := o.Contested && v.Contested
			switch {
			case c.justThawed(o.Request) || c.frozeWith(o, v):
				late[o] = SenderFroze
			case c.justThawed(v.Request):
				late[v] = SenderFroze
			case !contested && c.givenUp(o):
				late[o] = LandedLate
			case !contested && c.givenUp(v):
				late[v] = LandedLate
			default:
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

// givenUp reports whether a request's sender hung up, and had cause to.
func (c *checker) givenUp(v visit) bool {
	// A fault ends requests too, and can take the record of a timeout with it.
	return v.HungUp && (v.of.TimedOut || c.anyFault(func(f Fault) bool {
		return f.Kind.abrupt() && !v.Arrived.After(f.End) && f.Start.Before(v.Ended.Add(repeatLimit))
	}))
}

// frozeWith reports whether a relay may have frozen with first in flight, and still been frozen when second came.
func (c *checker) frozeWith(first, second visit) bool {
	return slices.ContainsFunc(c.Freezes, func(f Freeze) bool {
		return first.Arrived.Sub(f.Start).Abs() < requestTimeout && f.holds(second.Arrived)
	})
}

// justThawed reports whether r may be one that a replaced leader had begun before it froze.
func (c *checker) justThawed(r *Request) bool {
	return slices.ContainsFunc(c.Freezes, func(f Freeze) bool {
		return f.Replaced && Span{f.End, f.End.Add(requestTimeout)}.holds(r.Arrived)
	})
}
