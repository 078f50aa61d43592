package relay

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

const (
	// Old rows are read pruneRead at a time, and removed pruneBatch at a time.
	pruneRead  = 10_000
	pruneBatch = 1000
	// A sweep rests this many times as long as it spent on rows that stayed, or were already gone.
	sweepRest    = 50
	maxSweepRest = time.Hour
)

// pruner removes old history. It walks each table's time index twice. The front
// follows the clock and reads each row once, however many before it are kept or
// await a vacuum. The sweep comes round behind it, as often as is cheap, for
// the rows that were kept then, or were written with an old time.
type pruner struct {
	*term
	tables []*aging // an event goes before its attempts, so events come first
}

type aging struct {
	*store.Aging
	keep time.Duration

	front    store.Place
	waitsFor int64 // the transaction of the row after front, if the horizon was not past it

	sweep   store.Place
	wasted  time.Duration // by this sweep so far
	sweepAt time.Time
}

// prune runs retention until ctx ends. It outlasts its own errors, so that none can stop a delivery.
func (t *term) prune(ctx context.Context) error {
	p, idle := &pruner{term: t}, 5*time.Second
	add := func(keep time.Duration, tables ...*store.Aging) {
		for _, table := range tables {
			p.tables = append(p.tables, &aging{Aging: table, keep: keep})
		}
		idle = min(idle, max(keep/10, 250*time.Millisecond))
	}
	if t.Retention > 0 {
		add(t.Retention, store.AgingEvents)
		// A little later, or a relay with a slow clock would find each one's event still there.
		add(t.Retention+min(t.Retention/10, time.Minute), store.AgingAttempts, store.AgingDiscards, store.AgingErasures)
	}
	if t.DeadRetention > 0 {
		add(t.DeadRetention, store.AgingDead)
	}
	for len(p.tables) > 0 && ctx.Err() == nil {
		began := time.Now()
		read, more := p.step(ctx)
		pause := idle
		if more {
			pause = time.Since(began) / 4 // a backlog of history must leave Postgres some room
		} else if read > 0 {
			pause = min(idle, time.Second)
		}
		_ = sleep(ctx, pause)
	}
	<-ctx.Done()
	return ctx.Err()
}

// step moves each walk on by one read. It returns how many rows the fronts read, and whether a walk has further to go.
func (p *pruner) step(ctx context.Context) (read int, more bool) {
	limits, err := p.ledger.Limits(ctx)
	if p.failed(ctx, err) || limits.Healing {
		return 0, false
	}
	behind := limits.Now // nothing passes the events' front
	for _, a := range p.tables {
		before := limits.Now.Add(-a.keep)
		if a.Aging != store.AgingDead {
			before = earlier(before, behind)
		}
		n, err := p.advance(ctx, a, limits, before)
		p.failed(ctx, err)
		if a.Aging == store.AgingEvents {
			behind = a.front.At
		}
		sweeping, err := p.sweep(ctx, a, limits)
		p.failed(ctx, err)
		read, more = read+n, more || sweeping || n >= pruneRead
	}
	return read, more
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

func (p *pruner) failed(ctx context.Context, err error) bool {
	if err != nil && ctx.Err() == nil {
		p.digest.Warn("could not remove old history; it will be tried again", zap.Error(err))
	}
	return err != nil
}

// advance moves the front, up to the first row that waits for the horizon, and returns how many it passed.
func (p *pruner) advance(ctx context.Context, a *aging, limits store.Limits, before time.Time) (int, error) {
	if a.front.At.IsZero() {
		// About where the last leader was. Under an old snapshot, all that it deleted would be read again.
		a.front = store.Before(limits.PrunedUntil)
	}
	if !a.front.At.Before(before) {
		return 0, nil
	}
	if a.waitsFor >= limits.Horizon && a.waitsFor > 0 {
		p.engine.storeHorizon(a.waitsFor)
		return 0, nil
	}
	rows, err := p.ledger.Aged(ctx, a.Aging, a.front, before, pruneRead)
	if err != nil {
		return 0, err
	}
	_, waiting, err := p.remove(ctx, a, limits, rows)
	if err != nil {
		return 0, err
	}
	if a.waitsFor = 0; waiting >= 0 {
		a.front, a.waitsFor = store.Before(rows[waiting].At), rows[waiting].Writer
		return waiting, nil
	}
	if len(rows) < pruneRead {
		a.front = store.Before(before)
	} else {
		a.front = rows[len(rows)-1].Place
	}
	return len(rows), nil
}

// sweep moves the sweep, if one is due, and reports whether it has further to go.
func (p *pruner) sweep(ctx context.Context, a *aging, limits store.Limits) (more bool, err error) {
	began := time.Now()
	if began.Before(a.sweepAt) {
		return false, nil
	}
	rows, err := p.ledger.Aged(ctx, a.Aging, a.sweep, earlier(a.front.At, limits.Now.Add(-a.keep)), pruneRead)
	reading, removed := time.Since(began), 0
	if err == nil {
		removed, _, err = p.remove(ctx, a, limits, rows)
	}
	a.wasted += reading * time.Duration(max(pruneRead-removed, 0)) / pruneRead
	if err == nil && len(rows) >= pruneRead {
		a.sweep = rows[len(rows)-1].Place
		return true, nil
	}
	a.sweep, a.wasted, a.sweepAt = store.Place{}, 0, time.Now().Add(min(sweepRest*a.wasted, maxSweepRest))
	return false, err
}

// remove removes those of the rows that can go. It returns how many, and the index of the first that waits for the horizon, or -1.
func (p *pruner) remove(ctx context.Context, a *aging, limits store.Limits, rows []store.Aged) (removed, waiting int, err error) {
	waits := func(r store.Aged) bool { return !r.Kept && r.Writer >= limits.Horizon && a.Aging != store.AgingDead }
	if waiting = slices.IndexFunc(rows, waits); waiting >= 0 {
		p.engine.storeHorizon(rows[waiting].Writer)
	}
	going := slices.DeleteFunc(slices.Clone(rows), func(r store.Aged) bool { return r.Kept || waits(r) })
	if len(going) == 0 {
		return 0, waiting, nil
	}
	if err := p.ledger.Forget(ctx, a.Aging, going); err != nil {
		return 0, waiting, err
	}
	for batch := range slices.Chunk(going, pruneBatch) {
		if err := p.ledger.Remove(ctx, a.Aging, batch); err != nil {
			return 0, waiting, err
		}
	}
	p.log.Debug("removed old history", zap.Stringer("table", a), zap.Int("rows", len(going)))
	return len(going), waiting, nil
}
