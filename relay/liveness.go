package relay

import (
	"context"
	"errors"
	"fmt"
	"runtime/pprof"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// wedgedAfter is how late a part of the relay may be. Each wait on Postgres
// ends within store.Timeout, and no part makes six in a round, so no lock or
// outage takes this long: only a fault in the process, which a restart cures.
const wedgedAfter = 6 * store.Timeout

// part is something that must keep moving.
type part int

const (
	mainLoop part = iota
	watcherLoop
	keeperLoop
	feederLoop
	ringHead
	parts
)

var partNames = [parts]string{"its main loop", "its engine", "its work on the tables", "its reading of events", "its recording of events"}

// Live fails only when a restart would help.
func (m *Monitor) Live() (ok bool, state string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for p, due := range m.due {
		if late := time.Since(due); !due.IsZero() && late > m.patience {
			return false, fmt.Sprintf("the relay is stuck: %s has stood still for %s: restart it, and report this with its log",
				partNames[p], late.Round(time.Second))
		}
	}
	return true, "ok"
}

// expect says when a part should next move. Zero excuses it.
func (m *Monitor) expect(p part, at time.Time) {
	m.update(func() { m.due[p] = at })
}

// expectOnly hands the watch from one part to another, at either end of a term.
func (m *Monitor) expectOnly(p part) {
	m.update(func() {
		m.due = [parts]time.Time{}
		m.due[p] = time.Now()
	})
}

// feederMark differs between two looks at a feeder that has moved.
type feederMark struct{ batches, retired int64 }

// takePulse notes when each part of the engine is due. It takes the engine's
// lock, so if that is stuck the watcher is too, and is missed in its turn.
func (t *term) takePulse(last feederMark) feederMark {
	e, m := t.engine, t.Monitor
	var oldest time.Time
	e.mu.Lock()
	if len(e.ring) > 0 {
		oldest = e.ring[0].admittedAt
	}
	pollAt, mark := e.pollAt, feederMark{m.batches.Load(), e.retired}
	e.mu.Unlock()

	now := time.Now()
	m.expect(watcherLoop, now)
	m.expect(keeperLoop, pollAt)
	m.expect(ringHead, oldest)
	if mark.batches%2 == 0 || mark != last || t.awaitingStandby.Load() {
		m.expect(feederLoop, now)
	}
	return mark
}

// looks is how often a relay must be found stuck before it exits, which gives the probes as long
// again to have it restarted. They are counted, not timed, so that a process which was only frozen can catch up.
const looks = 12

// supervise returns run's result, or gives up on a relay that stays stuck.
// Few supervisors act on a probe, and a stuck leader keeps its lock from the standbys.
func (p *process) supervise(ctx context.Context) error {
	done := make(chan error, 1)
	go func() { done <- p.run(ctx) }()
	tick := time.NewTicker(p.Monitor.lookEvery)
	defer tick.Stop()
	for stuck := 0; ; {
		select {
		case err := <-done:
			return err
		case <-tick.C:
		}
		ok, state := p.Monitor.Live()
		switch stuck++; {
		case ok:
			stuck = 0
		case stuck == 2:
			var stacks strings.Builder
			_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
			p.log.Error("stuck", zap.String("reason", state), zap.String("goroutines", stacks.String()))
		case stuck > looks:
			return errors.New(state)
		}
	}
}
