package relay

import (
	"math"
	"time"

	"golang.org/x/time/rate"
)

// Lanes share the requests in flight. A request that hangs keeps its place for
// the whole timeout, so lanes that are not answering get half of the places
// between them, and the last eighth is kept for lanes that have few.
const (
	// answeringFor is how long a prompt answer vouches for a lane.
	answeringFor = 250 * time.Millisecond
	// smallWeight is small enough for every request in flight to have it.
	smallWeight = 16 << 10
)

func (l *lane) answering(now time.Time) bool { return now.Sub(l.quickAt) < answeringFor }

// stalled reports whether rows that the lane has fetched are likely to wait long.
func (l *lane) stalled(now time.Time) bool {
	return l.slow || l.throttled || l.inFlight > 0 && now.Sub(l.quickAt) > parkAfter && now.Sub(l.busySince) > parkAfter
}

func (e *engine) roomForDoubt() bool {
	return len(e.lanes) == 1 || e.doubtful < max(e.maxInFlight/2, 1) && e.doubtfulWeight < heldBudget/2
}

// withinShare reports whether the lane's share allows its next request. If not, the lane is sure to be offered again.
func (e *engine) withinShare(l *lane, now time.Time) bool {
	if e.windingDown && l.slow {
		return false // until the next term
	}
	crowded := len(e.lanes) > 1 && e.inFlight >= e.maxInFlight-e.maxInFlight/8
	if crowded && l.inFlight > 0 && l.inFlight*2*e.busyLanes >= e.maxInFlight {
		return false // until one of its own requests ends
	}
	if l.answering(now) || e.roomForDoubt() {
		return true
	}
	// One request may show that a lane which was merely idle is well.
	if l.inFlight == 0 && !l.slow && (weight(l.ready.first().Event) <= smallWeight || e.doubtfulWeight < 2*heldBudget) {
		return true
	}
	if !l.deferred {
		l.deferred = true
		e.deferred.push(l)
	}
	return false
}

// occupy counts a request against the shares as it starts, with n = 1, or ends, with n = -1.
func (e *engine) occupy(d *delivery, n int) {
	l := d.lane
	if l.inFlight == 0 || l.inFlight+n == 0 {
		e.busyLanes += n
	}
	e.inFlight += n
	l.inFlight += n
	l.inFlightWeight += n * weight(d.Event)
	if d.doubtful {
		e.doubtful += n
		e.doubtfulWeight += n * weight(d.Event)
	}
}

// doubtSlow counts the lane's requests that have lasted from one poll to the
// next as doubtful. Otherwise their rows would use up the budget for fetching.
func (e *engine) doubtSlow(l *lane) {
	for _, d := range l.held {
		if d.stage == sending && d.polled && !d.doubtful {
			e.occupy(d, -1)
			d.doubtful = true
			e.occupy(d, 1)
		}
		d.polled = d.stage == sending
	}
}

// newLimiter is nil for no limit. Its burst makes up for timers that fire late.
func newLimiter(perSecond float64) *rate.Limiter {
	if perSecond == 0 {
		return nil
	}
	return rate.NewLimiter(rate.Limit(perSecond), int(math.Ceil(perSecond/50)))
}

// withinRate takes one request from the lane's rate. If there is none, the lane is offered again when there is.
func (e *engine) withinRate(l *lane, now time.Time) bool {
	if l.limiter == nil || l.limiter.AllowN(now, 1) {
		return true
	}
	l.throttled = true
	wait := time.Duration((1 - l.limiter.TokensAt(now)) / float64(l.limiter.Limit()) * float64(time.Second))
	// At least once a second, in case the rate has been raised.
	time.AfterFunc(min(wait, time.Second), func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		l.throttled = false
		e.offer(l)
		e.dispatch(time.Now())
	})
	return false
}
