package relay

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// laneBudget bounds the payloads that one endpoint has in flight.
const laneBudget = 8 << 20

// lane is one endpoint's share of the engine. There may be many thousands, so an idle one owns no map and no timer.
type lane struct {
	*definition
	removed bool
	health
	standing
	filterCost time.Duration // what its filter usually takes; only the feeder uses it

	ready          fifo[*delivery] // free to go, and waiting only for a turn
	readyRows      int             // how many of those were fetched
	queues         map[store.KeyHash]*queue
	inFlight       int
	inFlightWeight int

	offered   bool // it is among the engine's runnable lanes
	deferred  bool // it is among those that wait for other slow lanes
	limiter   *rate.Limiter
	throttled bool      // a timer will offer it again
	busySince time.Time // when it last went from no request in flight to one
	quickAt   time.Time // when it last got a prompt answer
	slow      bool      // its latest request took long

	// behind parks new work until the rows in Postgres have been caught up.
	behind bool
	// orderedRows is false only if no row of this lane is in a key's order.
	orderedRows bool
	held        map[int64]*delivery // its rows that are in memory, by parcel
	dueAt       time.Time           // when it next has a row to fetch; zero: never
	cursor      store.Cursor
	fetched     int // rows in the last fetch
	fetchedAt   time.Time
}

// paused reports whether the lane can send nothing.
func (l *lane) paused() bool {
	return l.State != store.Active || l.endpoint == nil || l.disable != "" || l.removed
}

// parks reports whether new deliveries go to Postgres instead of the wire.
func (l *lane) parks() bool { return l.paused() || l.down || l.behind }

func (l *lane) canStart() bool {
	return l.ready.len() > 0 && !l.throttled && l.inFlight < l.limit(l.endpoint.Concurrency) && l.inFlightWeight < laneBudget
}

func (l *lane) push(d *delivery) {
	if l.ready.push(d); d.Parcel != 0 {
		l.readyRows++
	}
}

func (l *lane) pop() *delivery {
	d := l.ready.pop()
	if d.Parcel != 0 {
		l.readyRows--
	}
	return d
}

// dueBy notes that a row is due at t.
func (l *lane) dueBy(t time.Time) {
	if !t.IsZero() && (l.dueAt.IsZero() || t.Before(l.dueAt)) {
		l.dueAt = t
	}
}
