package relay

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/send"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// The engine's memory is the ring of events just read plus the rows fetched
// from Postgres, and each has a budget. Nothing else grows with the backlog.
const (
	ringEntries = 4096
	ringBudget  = 8 << 20
	heldBudget  = 8 << 20

	// commitEvery is how long outcomes wait for company before they are committed.
	commitEvery = 25 * time.Millisecond
	// commitWithin is how long successes may wait while more keep coming. Nothing but the slot waits for them.
	commitWithin = 100 * time.Millisecond
	// parkAfter is how long a delivery may hold back the slot.
	parkAfter = time.Second
	// stragglerAfter takes its place for a few deliveries that keep a full ring from moving.
	stragglerAfter = 100 * time.Millisecond
	// overdueAfter is how late a commit may be before sending pauses, which bounds what a crash repeats.
	overdueAfter = time.Second
	// pollEvery is how soon the engine notices rows that someone else made due.
	pollEvery = time.Second
)

// engine moves events from a source to their endpoints, for one term of leadership.
//
// Three kinds of goroutine meet here, under one mutex: the feeder admits events
// (ring.go), a worker for each request in flight sends them (dispatch.go), and
// the keeper does all of the engine's SQL (keeper.go). Because the keeper's
// commits and reads never overlap, what it reads is never out of date.
//
// Methods that take a context do their own locking. The others need mu held,
// unless they say otherwise.
type engine struct {
	log         *zap.Logger
	client      *send.Client
	ledger      *store.Ledger
	confirm     func(pglogrepl.LSN)
	define      func([]store.Endpoint) []*definition
	maxInFlight int
	counters    *counters

	requests context.Context // cancelled to abandon those in flight
	abandon  context.CancelFunc
	workers  sync.WaitGroup
	wake     chan struct{} // the keeper has something to do
	room     chan struct{} // a commit has freed part of the ring
	news     chan struct{} // a lane's standing has changed
	router   atomic.Pointer[router]
	filters  filterBudget
	judging  sync.Mutex

	mu sync.Mutex

	lanes     []*lane
	byName    map[string]*lane
	troubled  map[*lane]struct{}
	disabling map[*lane]struct{} // disabled, with rows still pending; only the keeper changes it
	erased    erasures

	revision                      int64
	refreshesAsked, refreshesDone int64

	ring       []*entry
	ringWeight int
	retired    int64          // entries that have left the ring
	repeatable map[string]int // ids in the ring that their source may show again

	runnable                 fifo[*lane]
	deferred                 fifo[*lane]
	inFlight                 int
	busyLanes                int
	doubtful, doubtfulWeight int
	windingDown              bool // the term is about to end
	stopping                 bool
	lease                    time.Time // no request starts after this

	settled     []*delivery // outcomes of deliveries that have rows
	unsaved     int         // weight finished since the last commit
	unchecked   []*queue
	heldWeight  int
	commitAt    time.Time // zero: nothing to commit
	commitLimit time.Time // how far commitAt may be put off
	pollAt      time.Time
	fetchAt     time.Time // zero: no lane can be waiting for rows
	fetchTurn   int

	horizon      int64
	horizonOwed  bool  // worth a commit of its own
	horizonSince int64 // retired, when one was last owed
}

// newEngine loads the endpoints and builds the engine of a term.
func (t *term) newEngine(ctx context.Context) (*engine, error) {
	r, err := t.ledger.Revisions(ctx)
	if err != nil {
		return nil, err
	}
	definitions := t.define(r.Endpoints)
	if err := reseal(ctx, t.ledger, definitions); err != nil {
		return nil, err
	}
	e := &engine{
		log: t.digest, client: t.client, ledger: t.ledger, confirm: t.confirm, define: t.define, maxInFlight: t.MaxInFlight,
		wake: make(chan struct{}, 1), room: make(chan struct{}, 1), news: make(chan struct{}, 1),
		byName: map[string]*lane{}, troubled: map[*lane]struct{}{}, disabling: map[*lane]struct{}{}, repeatable: map[string]int{},
	}
	e.counters = t.Monitor.counters
	e.requests, e.abandon = context.WithCancel(context.Background())
	e.revise(r, definitions, time.Now())
	// Or the first events of every key would be looked up.
	return e, e.poll(ctx)
}

// signal wakes whoever waits on a channel of capacity one, now or later.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// renew allows requests to start until the given time. It locks.
func (e *engine) renew(until time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lease = until
	e.dispatch(time.Now())
}

// idle reports whether all that is due has been tried and recorded. It locks.
func (e *engine) idle() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	for _, l := range e.lanes {
		if !l.paused() && !l.down && !l.dueAt.IsZero() && !l.dueAt.After(now) {
			return false
		}
	}
	return len(e.ring) == 0 && e.heldWeight == 0 && len(e.disabling) == 0 && e.pollAt.After(now)
}

// stop starts no more requests, and waits for those in flight until ctx ends.
// The rest are abandoned, and cost their deliveries no attempt.
func (e *engine) stop(ctx context.Context) {
	e.mu.Lock()
	e.stopping = true
	e.mu.Unlock()
	defer e.abandon()
	defer context.AfterFunc(ctx, e.abandon)()
	e.workers.Wait()
}
