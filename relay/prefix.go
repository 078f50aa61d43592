package relay

import (
	"slices"
	"time"

	"go.uber.org/zap"
)

// closePrefix counts the entries to commit: those whose deliveries have
// finished or have had their time. What still waits in them is parked.
func (e *engine) closePrefix(now time.Time, last bool) (n int) {
	forced, deliveries, finishedAhead := 0, 0, 0
	for i, en := range e.ring {
		if last && slices.ContainsFunc(en.deliveries, func(d *delivery) bool { return d.attempt.Number > 0 }) {
			forced = i + 1
		}
		deliveries += len(en.deliveries)
		finishedAhead += en.finished()
	}
	for i, en := range e.ring {
		patience, done := parkAfter, en.finished()
		// Most of a full ring is done, so others wait for these to make room.
		if e.ringFull() && 2*finishedAhead >= deliveries {
			patience = stragglerAfter
		}
		if done < len(en.deliveries) && i >= forced && now.Sub(en.admittedAt) < patience {
			return i
		}
		finishedAhead -= done
		for _, d := range en.deliveries {
			if d.stage == waiting {
				e.parkWaiting(d, now)
			}
		}
	}
	return len(e.ring)
}

func (en *entry) finished() (n int) {
	for _, d := range en.deliveries {
		if d.stage == finished {
			n++
		}
	}
	return n
}

func (e *engine) parkWaiting(d *delivery, now time.Time) {
	if q := d.queue; q != nil && (q.members[0] != d || q.state == unchecked) {
		e.shed(d, now) // only its key is slow
		return
	}
	l := d.lane
	if !l.behind && !e.stopping {
		e.log.Info("endpoint can't keep up; new events wait in Postgres", zap.String("endpoint", l.Name),
			zap.String("fix", "if it lasts, raise its concurrency or rate, or OUTBOX_MAX_IN_FLIGHT, or speed up the receiver"))
	}
	l.behind = true
	e.shedReady(l, now, isFresh)
}
