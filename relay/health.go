package relay

import (
	"net/http"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/send"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

const (
	// downAfter is how many keys, or deliveries without one, must fail with no
	// success between them before the fault is taken to be the endpoint's.
	downAfter = 20

	minProbeGap = 500 * time.Millisecond
	maxProbeGap = 30 * time.Second
	// busyProbeGap applies while new events arrive, since each may be one that the endpoint accepts.
	busyProbeGap = 2 * time.Second
)

// health is what a lane has learnt from its endpoint's answers.
type health struct {
	failing map[store.KeyHash]struct{} // since the last success

	down      bool
	downSince time.Time
	probeAt   time.Time
	hurryTo   time.Time // how far new events may bring probeAt forward

	// window limits the requests in flight while a backlog ramps up; 0: no limit.
	// As in TCP, it doubles until the first sign of overload, and then creeps.
	window float64
	cutAt  time.Time
}

// limit is the number of requests that may be in flight.
func (h *health) limit(concurrency int) int {
	switch {
	case h.down:
		return 1
	case h.window > 0:
		return min(int(h.window), concurrency)
	}
	return concurrency
}

func (h *health) hurryProbe() {
	if h.hurryTo.Before(h.probeAt) {
		h.probeAt = h.hurryTo
	}
}

// succeed notes a success, and reports whether it ends an outage.
func (h *health) succeed(concurrency int) (recovered bool) {
	recovered, h.down, h.failing = h.down, false, nil
	switch {
	case recovered:
		h.window, h.cutAt = 2, time.Time{}
	case h.window >= float64(concurrency):
		h.window = 0
	case h.window > 0 && h.cutAt.IsZero():
		h.window++
	case h.window > 0:
		h.window += 1 / h.window
	}
	return recovered
}

// fail notes a failure, and reports whether it is excused: put down to an
// outage, or to our own ramp having overshot, so that it spends no retry.
func (h *health) fail(key store.KeyHash, crowded bool, r send.Result, now time.Time) (excused bool) {
	if !h.down {
		if h.failing == nil {
			h.failing = map[store.KeyHash]struct{}{}
		}
		if h.failing[key] = struct{}{}; len(h.failing) >= downAfter {
			h.down, h.downSince = true, now
		}
	}
	if h.down {
		// A quarter of the outage so far, which bounds how late we notice its end.
		gap := min(max(now.Sub(h.downSince)/4, minProbeGap, r.RetryAfter), maxProbeGap)
		h.probeAt, h.hurryTo = r.StartedAt.Add(gap), r.StartedAt.Add(max(busyProbeGap, r.RetryAfter))
		return true
	}
	if h.window == 0 || !overloaded(r.Status) {
		return false
	}
	// Requests that started before the last cut say nothing of the new window.
	if r.StartedAt.After(h.cutAt) {
		h.window, h.cutAt = max(h.window/2, 1), now
	}
	return crowded
}

func overloaded(status int) bool {
	switch status {
	case 0, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

func (e *engine) noteSuccess(d *delivery, now time.Time) {
	l := d.lane
	// A quiet endpoint may fail for hours and never count as down.
	if !l.failingSince.IsZero() && (l.down || now.Sub(l.failingSince) >= time.Second) {
		e.log.Info("endpoint recovered", zap.String("endpoint", l.Name), zap.Duration("after", now.Sub(l.failingSince).Round(time.Millisecond)))
	}
	l.failingSince, l.recovered = time.Time{}, l.alarm
	if l.succeed(d.to.Concurrency) {
		l.behind, l.dueAt, l.cursor = true, now, store.Cursor{}
		e.fetchBy(now)
	}
}

func (e *engine) noteFailure(d *delivery, r send.Result, now time.Time) (excused bool) {
	l, key := d.lane, d.Key
	if key == 0 {
		key = store.HashKey(d.Event.ID)
	}
	wasDown := l.down
	excused = l.fail(key, d.crowded, r, now)
	if l.down && !wasDown {
		e.log.Warn("endpoint is down; probing", zap.String("endpoint", l.Name), zap.String("error", r.Error),
			zap.String("fix", "bring the receiver back; its deliveries wait in Postgres, and resume by themselves"))
		e.shedReady(l, now, every)
		l.dueBy(now)
	}
	return e.worsen(d, r, now) || excused
}
