package relay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// heal sends what is in the table and not yet durable. With the slot in place
// first, each event is in the scan, the stream or both, and repeats are looked
// up before they are sent. That is also how a heal that was killed resumes.
func (t *term) heal(ctx context.Context) error {
	if err := t.ensureSlot(ctx); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	scanned := make(chan struct{})
	group.Go(func() error {
		defer close(scanned)
		if err := t.awaitOlderTransactions(groupCtx); err != nil {
			return err
		}
		if !t.ledger.AfterFault {
			t.sayScanning(ctx)
		}
		return t.scan(groupCtx)
	})
	group.Go(func() error { return t.holdLock(ctx, scanned) })
	return group.Wait()
}

func (t *term) inspectSlot(ctx context.Context) (source.Slot, error) {
	return bounded(ctx, t.ledger.Store, func(ctx context.Context, db source.DB) (source.Slot, error) {
		return source.InspectSlot(ctx, db, t.checkpoint.Slot)
	})
}

func (t *term) ensureSlot(ctx context.Context) error {
	slot, err := t.inspectSlot(ctx)
	if err != nil || slot.Exists {
		return err
	}
	// Each try waits longer, or a steady overlap of long transactions would defeat them all.
	for patience := 2 * time.Second; ; patience = min(2*patience, time.Hour) {
		err := t.conn.CreateSlot(ctx, t.checkpoint.Slot, t.server.Major, patience)
		if !errors.Is(err, source.ErrOpenTransactions) {
			return err
		}
		if err := t.reportOpenTransactions(ctx); err != nil {
			return err
		}
	}
}

// awaitOlderTransactions waits until the scan can see every commit that the stream will not show.
func (t *term) awaitOlderTransactions(ctx context.Context) error {
	xid, err := bounded(ctx, t.ledger.Store, source.NewXID)
	if err != nil {
		return err
	}
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		server, err := bounded(ctx, t.ledger.Store, source.Inspect)
		if err != nil || server.OldestXID > xid {
			return err
		}
		if pause == time.Second {
			if err := t.reportOpenTransactions(ctx); err != nil {
				return err
			}
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (t *term) reportOpenTransactions(ctx context.Context) error {
	writers, err := bounded(ctx, t.ledger.Store, source.OldestWriters)
	if err == nil {
		t.waiting(ctx, fmt.Sprintf("the slot and the table scan need the open write transactions to end (%s): "+
			"let them finish, or end them with pg_terminate_backend", writers))
	}
	return err
}

func (t *term) scan(ctx context.Context) error {
	cp := &t.checkpoint
	horizon := func(table source.Table) int64 {
		if table.Adopted {
			return cp.Adopted.Horizon
		}
		return cp.Own.Horizon
	}
	recovered, revision := int64(0), int64(math.MaxInt64)
	at, err := source.Scan(ctx, t.ledger.Pool(), t.outbox, horizon, func(items []source.Item) error {
		// Once the scan has its snapshot, so that it routes to every endpoint which that can see.
		if err := t.engine.awaitRevision(ctx, revision); err != nil {
			return err
		}
		revision = 0
		items = slices.DeleteFunc(items, func(i source.Item) bool { return i.Adopted && cp.Forgot(i.Writer, i.Event.CreatedAt) })
		routed, err := t.engine.admit(ctx, items, 0)
		recovered += int64(routed)
		return err
	})
	if err != nil {
		return err
	}
	if err := t.engine.flush(ctx); err != nil {
		return err
	}
	cp.Overlap = at.WAL
	cp.Own.Horizon, cp.Adopted.Horizon = max(cp.Own.Horizon, at.OldestXID), max(cp.Adopted.Horizon, at.OldestXID)
	if err := t.ledger.FinishHeal(ctx, *cp, recovered); err != nil {
		return err
	}
	t.log.Info("scanned the table", zap.Int64("unsent", recovered))
	return nil
}

// holdLock uses the replication connection until done is closed, so that the server does not take the leader for frozen.
func (t *term) holdLock(ctx context.Context, done <-chan struct{}) error {
	for {
		select {
		case <-done:
			return nil
		case <-time.After(watchEvery):
		}
		pingCtx, cancel := context.WithTimeout(ctx, store.Timeout)
		err := t.conn.Ping(pingCtx)
		cancel()
		if err != nil {
			return err
		}
	}
}
