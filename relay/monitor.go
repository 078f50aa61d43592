package relay

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// Monitor is what the probes and the metrics know of a relay. Its lock is never
// held across a wait, so it answers when the engine or Postgres does not.
type Monitor struct {
	lookEvery time.Duration // for a stuck relay
	counters  *counters
	// batches is odd while the feeder hands a batch to the engine.
	batches atomic.Int64

	mu       sync.Mutex
	patience time.Duration    // see wedgedAfter
	due      [parts]time.Time // when each part should next have moved; zero: it need not

	started  bool
	ready    bool
	state    string    // what the relay does, or why it can't
	heardAt  time.Time // when Postgres last answered a leader's or a standby's check
	stopping bool
	census   *census // nil unless it leads
}

// NewMonitor returns the monitor of a relay that has yet to run.
func NewMonitor() *Monitor {
	return &Monitor{patience: wedgedAfter, lookEvery: wedgedAfter / looks, counters: newCounters(), state: connecting}
}

const connecting = "connecting to Postgres"

// Ready reports whether the relay streams or stands by, and otherwise says why not.
func (m *Monitor) Ready() (ok bool, state string) {
	if ok, state = m.Live(); !ok {
		return false, state
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch silence := time.Since(m.heardAt); {
	case m.stopping:
		return false, "stopping"
	case m.ready && silence > lease:
		return false, fmt.Sprintf("Postgres has not answered for %s: look for a lock on the relay's tables, "+
			"an overloaded server or a broken network", silence.Round(time.Second))
	}
	return m.ready, m.state
}

// Started passes for good once Postgres has accepted the relay's settings: it
// has stood by or led, or has lacked only the first endpoint, which the API can add.
func (m *Monitor) Started() (ok bool, state string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.started, m.state
}

func (m *Monitor) start() {
	m.update(func() { m.started = true })
}

func (m *Monitor) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *Monitor) say(ready bool, state string) {
	m.update(func() { m.ready, m.state = ready, state })
}

// unsettle ends readiness. A reason to wait stands until the relay works again.
func (m *Monitor) unsettle(state string) {
	m.update(func() {
		if m.ready || m.state == connecting {
			m.ready, m.state = false, state
		}
	})
}

// heard notes that Postgres has answered a round of checks.
func (m *Monitor) heard() {
	m.update(func() { m.heardAt = time.Now() })
}
