package relay

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// term is one spell as leader. It ends at the first error of any kind.
type term struct {
	*process
	conn   *source.Conn
	ledger *store.Ledger
	engine *engine

	// As they were at the start. The checkpoint then belongs to the feeder.
	server      source.Server
	outbox      source.Outbox
	publication source.Publication
	epoch       int64
	checkpoint  store.Checkpoint

	stream          atomic.Pointer[source.Stream] // nil until any heal is done
	synchronous     atomic.Bool                   // commits wait for a standby
	awaitingStandby atomic.Bool                   // the feeder holds such a commit
	progress        progress                      // the watcher's
	checked         source.Server                 // when the watcher last looked at the outbox
	movedAt         time.Time                     // when the watcher saw a new database URL

	sampleMu sync.Mutex
	sample   source.Server // the next horizon, once the stream has passed it
}

// lead takes the leader's lock if it is still free, and serves one term.
func (p *process) lead(ctx context.Context) error {
	// For the keeper, the watcher, the feeder, the notifier, the pruner and the census.
	st, err := store.Open(p.DatabaseURL, p.Schema, "outbox-relay leader "+p.Schema, 6)
	if err != nil {
		return err
	}
	defer st.Close()

	starting, cancel := context.WithTimeout(ctx, 2*store.Timeout)
	defer cancel()
	t := &term{process: p}
	locked := false
	if t.conn, err = p.Connect(starting); err == nil {
		defer t.conn.Close()
		locked, err = t.lock(starting, st)
	}
	if err == nil && !locked {
		return nil
	}
	// A newcomer gets one chance: if its settings don't work, the old leader is left in peace.
	p.newcomer = false
	if err != nil {
		return err
	}
	if err := t.prepare(starting, st); err != nil {
		return err
	}
	defer t.release(ctx)
	return t.serve(ctx)
}

// release records where the slot was left, so that the next leader can tell if something else has moved it.
func (t *term) release(ctx context.Context) {
	stream := t.stream.Load()
	if stream == nil {
		return
	}
	stopping := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
	defer cancel()
	if !stopping {
		t.reserveLead(ctx)
	}
	if err := t.ledger.SaveReleased(ctx, stream.Confirmed()); err != nil {
		t.log.Debug("could not record the slot's last position", zap.Error(err))
	}
}

// lock takes the leader's lock, unless another relay got there first.
func (t *term) lock(ctx context.Context, st *store.Store) (bool, error) {
	// A standby's look at the lock holds it for an instant.
	for range 20 {
		if locked, err := t.conn.TryLock(ctx, st.LeaderLock()); locked || err != nil {
			return locked, err
		}
		if l, err := st.Leadership(ctx); l.Held || err != nil {
			return false, err
		}
	}
	return false, store.ErrTwoDatabases
}

// prepare fences off earlier leaders, works out whether to heal, and builds the engine.
func (t *term) prepare(ctx context.Context, st *store.Store) (err error) {
	// Read before our first commit, which then flushes the WAL past it, so the stream is sure to get there.
	if t.server, err = source.Inspect(ctx, st.Pool()); err != nil {
		return err
	}
	if err := errors.Join(t.server.Problems()...); err != nil {
		return err
	}
	t.sample = t.server
	t.ledger, t.checkpoint, err = st.Lead(ctx, store.Candidate{Name: t.name, Settings: t.settings, PID: t.conn.PID})
	if err != nil {
		return err
	}
	t.epoch = t.checkpoint.Epoch
	t.state.setLeading(true)
	if t.ledger.AfterAnother {
		t.digest.Info("taking over from another relay", zap.Bool("clean", t.checkpoint.Released != 0))
	}
	if t.ledger.AfterAnother && t.checkpoint.Released == 0 {
		// It may have lost its lock without noticing, and then sends until its watcher's next look.
		if err := sleep(ctx, watchEvery+watchEvery/4); err != nil {
			return err
		}
	}
	if err := t.checkpoint.CopyError(t.Environment); err != nil {
		return err
	}
	if err := t.examine(ctx); err != nil {
		return err
	}

	if err := t.ledger.SaveDefault(ctx, t.defaultEndpoint.Load()); err != nil {
		return err
	}
	if t.engine, err = t.newEngine(ctx); err != nil {
		return err
	}
	t.synchronous.Store(t.server.SyncStandbys != "")
	t.engine.renew(time.Now().Add(lease))
	return nil
}

func (t *term) confirm(lsn pglogrepl.LSN) {
	if stream := t.stream.Load(); stream != nil {
		stream.Confirm(lsn)
	}
}

// bounded runs one of the source's queries within the store's timeout.
func bounded[T any](ctx context.Context, st *store.Store, query func(context.Context, source.DB) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, store.Timeout)
	defer cancel()
	return query(ctx, st.Pool())
}
