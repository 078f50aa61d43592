package relay

import (
	"time"

	"github.com/outbox-relay/outbox-relay/relay/source"
)

// The horizon is a transaction id below which every event is durable, so a heal
// starts there and retention stops there. The watcher samples it, the engine takes
// it once the stream has passed the sample, and the next commit stores it.

// horizonWorth is how many events make it worth a write to store a new horizon
// when no delivery brings one. Fewer cost a heal next to nothing to look up.
const horizonWorth = 1000

// advanceHorizon hands the engine the sampled horizon once the stream is
// durable past it, and then waits for next in its place.
func (t *term) advanceHorizon(next source.Server) {
	t.sampleMu.Lock()
	defer t.sampleMu.Unlock()
	if stream := t.stream.Load(); stream != nil && stream.Confirmed() >= t.sample.WAL {
		t.engine.offerHorizon(t.sample.OldestXID)
		t.sample = next
	}
}

// offerHorizon notes that every transaction below xid is durable. It locks.
func (e *engine) offerHorizon(xid int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if xid <= e.horizon {
		return
	}
	if e.horizon = xid; e.retired-e.horizonSince >= horizonWorth {
		e.horizonOwed, e.horizonSince = true, e.retired
		e.commitBy(time.Now().Add(commitEvery))
	}
}

// storeHorizon has the horizon committed if that would put it past xid. On a
// quiet outbox nothing else would. The commit adds no row that could ask for another. It locks.
func (e *engine) storeHorizon(xid int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.horizon > xid {
		e.horizonOwed = true
		e.commitBy(time.Now().Add(commitEvery))
	}
}
