package relay

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

const (
	// scrapeWait is how long a scrape waits for Postgres. A reading that takes longer serves the next one.
	scrapeWait = 2 * time.Second
	// A reading serves all scrapes for a second, and a while longer for each endpoint, up to a limit.
	readEvery, readPerEndpoint, readAtLeast = time.Second, time.Millisecond, 10 * time.Second
	// readingLife is the age at which one is no longer shown.
	readingLife = 20 * time.Second

	// Up to fewRows deliveries are counted for each reading. More are counted
	// at a pace that keeps the cost to Postgres the same: a million once a minute.
	fewRows     = 10_000
	countPerRow = 60 * time.Microsecond
	// countRetry follows a count that failed, perhaps for having taken too long.
	countRetry = 5 * time.Minute
)

// reading is the state of the slot and the backlog. It never changes.
type reading struct {
	store.Census
	at       time.Time
	inFlight int
	headAge  time.Duration // since the commit of the oldest event in the ring

	counts    store.Counts
	countedAt time.Time // zero: they are unknown
}

// census takes a term's readings when a scrape asks, one at a time, so that
// however many scrape they use one connection and keep to one pace.
type census struct {
	t   *term
	ctx context.Context // ends with the term

	mu      sync.Mutex
	latest  *reading      // nil after a failure
	readAt  time.Time     // when another may be taken
	taking  chan struct{} // closed when the one under way is done; nil: none is
	samples walSamples

	countAt time.Time // when a large backlog may be counted again; only take uses it
}

// openCensus makes the term's gauges known until end is called.
func (t *term) openCensus(ctx context.Context) (c *census, end func()) {
	m, c := t.Monitor, &census{t: t, ctx: ctx}
	c.noteWAL(t.server.Flushed)
	m.counters.terms.Inc()
	m.update(func() { m.census, m.heardAt = c, time.Now() })
	return c, func() { m.update(func() { m.census = nil }) }
}

// read returns a recent reading, or nil.
func (c *census) read() *reading {
	c.mu.Lock()
	if c.taking == nil && time.Now().After(c.readAt) {
		c.taking = make(chan struct{})
		go c.take()
	}
	taking := c.taking
	c.mu.Unlock()
	if taking != nil {
		select {
		case <-taking:
		case <-time.After(scrapeWait):
		}
	}
	if r := c.last(); r != nil && time.Since(r.at) < readingLife {
		return r
	}
	return nil
}

func (c *census) last() *reading {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.latest
}

func (c *census) publish(r *reading) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest = r
}

func (c *census) take() {
	r, err := c.survey()
	c.publish(r)
	pause := readEvery
	if err == nil {
		pause = min(pause+time.Duration(r.Endpoints())*readPerEndpoint, readAtLeast)
		if r.countedAt != r.at && time.Now().After(c.countAt) {
			err = c.countAll(*r)
		}
	}
	if err != nil && c.ctx.Err() == nil {
		c.t.digest.Warn("could not read the backlog, so its metrics are left out", zap.Error(err))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.taking)
	c.taking, c.readAt = nil, time.Now().Add(pause)
}

// survey reads all that is cheap. A large backlog keeps its last count.
func (c *census) survey() (_ *reading, err error) {
	r := &reading{at: time.Now()}
	if r.Census, err = c.t.ledger.Census(c.ctx, fewRows+1); err != nil {
		return nil, err
	}
	if r.First.Total() <= fewRows {
		r.counts, r.countedAt, c.countAt = r.First, r.at, time.Time{}
	} else if last := c.last(); last != nil {
		r.counts, r.countedAt = last.counts, last.countedAt
	}

	e := c.t.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if r.inFlight = e.inFlight; len(e.ring) > 0 && e.ring[0].Event.CommittedMicros != 0 {
		r.headAge = r.Now.Sub(time.UnixMicro(e.ring[0].Event.CommittedMicros))
	}
	return r, nil
}

func (c *census) countAll(r reading) (err error) {
	r.countedAt = time.Now()
	r.counts, err = c.t.ledger.CountAll(c.ctx)
	if c.countAt = time.Now().Add(time.Duration(r.counts.Total()) * countPerRow); err != nil {
		r.countedAt, c.countAt = time.Time{}, time.Now().Add(countRetry)
	}
	c.publish(&r)
	return err
}
