package relay

import (
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/send"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// settle decides what a request's result means for its delivery and its lane.
func (e *engine) settle(d *delivery, r send.Result, now time.Time) {
	l := d.lane
	e.occupy(d, -1)
	defer e.offer(l)

	if r.Permanent {
		e.kill(d, r.Error)
		e.advance(d, now)
		return
	}
	if r.Status == 0 && e.requests.Err() != nil {
		e.shed(d, now)
		return
	}
	if l.slow = r.Duration >= parkAfter; !l.slow {
		l.quickAt = now
	}

	e.counters.attempted(d, &r)
	d.Attempts++
	d.attempt = store.Attempt{
		EventID: d.Event.ID, Endpoint: l.Name, Number: d.Attempts, StartedAt: r.StartedAt, Duration: r.Duration,
		Status: r.Status, Error: r.Error, Response: r.Response,
	}
	if r.OK() {
		d.delivered = true
		e.noteSuccess(d, now)
		e.advance(d, now)
		return
	}

	d.LastError, d.LastCause = r.Error, r.Cause
	if r.NoRetry {
		// The endpoint is well enough to refuse this one event.
		e.noteSuccess(d, now)
		e.kill(d, r.Error)
		e.advance(d, now)
		return
	}
	delay := r.RetryAfter
	if excused := e.noteFailure(d, r, now); !excused {
		d.Failures++
		var again bool
		if delay, again = d.to.Retry.Delay(d.Failures, r.RetryAfter); !again {
			e.kill(d, r.Error)
			e.advance(d, now)
			return
		}
		e.log.Warn("delivery failed; it will be retried", zap.String("endpoint", l.Name), zap.String("event", d.Event.ID),
			zap.String("error", r.Error), zap.Duration("in", delay.Round(time.Millisecond)))
	}
	d.NextAttempt = now.Add(delay)
	e.shed(d, now)
}

func (e *engine) kill(d *delivery, reason string) {
	d.Dead, d.LastError = true, reason
	e.log.Error("delivery is dead", zap.String("endpoint", d.Endpoint), zap.String("event", d.Event.ID), zap.String("error", reason),
		zap.String("fix", "put the cause right, then run `outbox-relay replay --dead --endpoint "+d.Endpoint+"`"))
	e.noteDeath(d)
}
