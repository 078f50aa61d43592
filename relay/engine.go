package relay

import (
	"context"
	"sync"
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
	// parkAfter is how long a delivery may hold back the slot.
	parkAfter = time.Second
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
	lanes       []*lane
	maxInFlight int

	requests context.Context // cancelled to abandon those in flight
	abandon  context.CancelFunc
	workers  sync.WaitGroup
	wake     chan struct{} // the keeper has something to do
	room     chan struct{} // a commit has freed part of the ring

	mu sync.Mutex

	ring       []*entry
	ringWeight int
	retired    int64          // entries that have left the ring
	repeatable map[string]int // ids in the ring that their source may show again

	runnable fifo[*lane]
	inFlight int
	stopping bool
	lease    time.Time // no request starts after this

	settled    []*delivery // outcomes of deliveries that have rows
	unsaved    int         // weight finished since the last commit
	unchecked  []*queue
	heldWeight int
	commitAt   time.Time // zero: nothing to commit
	pollAt     time.Time

	serial       int64
	horizon      int64
	horizonOwed  bool  // worth a commit of its own
	horizonSince int64 // retired, when one was last owed
}

func newEngine(log *zap.Logger, client *send.Client, ledger *store.Ledger, lanes []*lane, maxInFlight int, serial int64, confirm func(pglogrepl.LSN)) *engine {
	e := &engine{
		log: log, client: client, ledger: ledger, confirm: confirm, lanes: lanes, maxInFlight: maxInFlight, serial: serial,
		wake: make(chan struct{}, 1), room: make(chan struct{}, 1), repeatable: map[string]int{},
	}
	e.requests, e.abandon = context.WithCancel(context.Background())
	return e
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
	return len(e.ring) == 0 && e.heldWeight == 0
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
