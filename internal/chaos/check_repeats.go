package chaos

import "time"

// repeatLimit is how far back a fault may undo deliveries. The promise is about
// two seconds; the rest is for a busy machine, and the verdict has the true figure.
const repeatLimit = 10 * time.Second

// checkRepeats requires a cause for each request that follows a 2xx. A clean stop is none.
func (c *checker) checkRepeats(t *trail) {
	var done *Request // the latest that got a 2xx
	for _, r := range t.requests {
		if done != nil {
			c.Repeats++
			c.explainRepeat(t, done, r)
		}
		if r.acknowledged() {
			done = r
		}
	}
}

func (c *checker) explainRepeat(t *trail, done, again *Request) {
	if t.TimedOut {
		return // the relay may never have read the answer
	}
	for _, f := range c.Faults {
		reach := f.Start.Sub(done.Ended)
		if f.Kind.abrupt() && reach <= repeatLimit && !done.Arrived.After(f.End) && f.Start.Before(again.Arrived) {
			c.RepeatReach = max(c.RepeatReach, reach)
			return
		}
	}
	if c.justThawed(done) || c.justThawed(again) {
		c.Excused[SenderFroze]++
		return
	}
	c.violate(Repeated, "%s got a 2xx at %s and arrived again at %s", t.ID, clock(done.Ended), clock(again.Arrived))
}
