package relay

import (
	"context"
	"slices"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// queue is the part of one key's order, at one endpoint, that is in memory.
// Only its first member is ever ready or in flight. It is dropped as soon as
// Postgres knows all that it does, so blocked keys cost no memory.
type queue struct {
	key     store.KeyHash
	lane    *lane
	members []*delivery
	state   queueState
	parking int // deliveries that have left it for Postgres but are in no commit yet
}

type queueState uint8

const (
	open      queueState = iota // the members are all that the key has waiting
	unchecked                   // the key may have earlier rows; the keeper will look
	closed                      // later deliveries wait in Postgres, so new ones must too
)

func (l *lane) queueFor(key store.KeyHash) (q *queue, isNew bool) {
	if q = l.queues[key]; q != nil {
		return q, false
	}
	if l.queues == nil {
		l.queues = map[store.KeyHash]*queue{}
	}
	q = &queue{key: key, lane: l}
	l.queues[key] = q
	return q, true
}

func (q *queue) dropIfEmpty() {
	if len(q.members) == 0 && q.parking == 0 {
		if delete(q.lane.queues, q.key); len(q.lane.queues) == 0 {
			q.lane.queues = nil
		}
	}
}

// enqueue gives a delivery that is due its place: last of its key, if it has one.
func (e *engine) enqueue(d *delivery, now time.Time) {
	l := d.lane
	if l.down {
		l.hurryProbe() // the commit that parks it has the keeper look again
	}
	if !l.Ordered || d.Event.Key == "" {
		if l.parks() {
			e.finish(d, now)
		} else {
			e.ready(d)
		}
		return
	}

	d.Key = store.HashKey(d.Event.Key)
	q, isNew := l.queueFor(d.Key)
	d.queue = q
	if l.parks() || q.state == closed {
		if q.state == unchecked {
			e.shed(q.members[0], now)
		}
		q.state = closed
		e.finish(d, now)
		return
	}
	q.members = append(q.members, d)
	switch {
	case isNew && l.orderedRows:
		q.state = unchecked
		e.unchecked = append(e.unchecked, q)
		signal(e.wake)
	case isNew:
		e.ready(d)
	}
}

// shed sends a delivery to wait in Postgres, and with it all behind it in its
// key's order. It must not be in its lane's ready list.
func (e *engine) shed(d *delivery, now time.Time) {
	q := d.queue
	if q == nil {
		e.finish(d, now)
		return
	}
	i := slices.Index(q.members, d)
	for _, member := range q.members[i:] {
		e.finish(member, now)
	}
	q.members, q.state = slices.Delete(q.members, i, len(q.members)), closed
	q.dropIfEmpty()
}

// advance finishes a delivery that has succeeded or died, and frees the next of its key.
func (e *engine) advance(d *delivery, now time.Time) {
	e.finish(d, now)
	if q := d.queue; q != nil {
		q.members[0] = nil
		q.members = q.members[1:]
		e.free(q, now)
	}
}

// free lets a queue's first member go.
func (e *engine) free(q *queue, now time.Time) {
	switch {
	case len(q.members) == 0:
		q.dropIfEmpty()
	case q.lane.down || q.lane.paused():
		e.shed(q.members[0], now)
	default:
		e.ready(q.members[0])
	}
}

// checkKeys asks Postgres, once for all new queues, whether their keys have earlier rows.
func (e *engine) checkKeys(ctx context.Context) error {
	e.mu.Lock()
	queues := e.unchecked
	e.unchecked = nil
	e.mu.Unlock()
	if len(queues) == 0 {
		return nil
	}

	names := make([]store.Queue, len(queues))
	for i, q := range queues {
		names[i] = store.Queue{Endpoint: q.lane.Name, Key: q.key}
	}
	occupied, err := e.ledger.Occupied(ctx, names)
	if err != nil {
		return err
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	for i, q := range queues {
		switch {
		case q.state != unchecked: // it was parked meanwhile
		case occupied[names[i]]:
			e.shed(q.members[0], now)
		default:
			q.state = open
			e.free(q, now)
		}
	}
	e.dispatch(now)
	return nil
}
