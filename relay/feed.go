package relay

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// feed gives the engine what the table has that the stream lacks, if a heal is
// due, and then the stream. help runs a task for the rest of the term.
func (t *term) feed(ctx context.Context, help func(func(context.Context) error)) error {
	if t.checkpoint.Healing {
		if err := t.heal(ctx); err != nil {
			return err
		}
	}
	stream, err := t.openStream(ctx)
	if err != nil {
		return err
	}
	t.stream.Store(stream)
	help(stream.Report)
	t.streamed = true
	if !t.ledger.AfterFault {
		t.sayStreaming(ctx)
	}

	var visible source.Snapshot
	err = stream.Read(ctx, func(items []source.Item, through pglogrepl.LSN) error {
		t.Monitor.batches.Add(1)
		defer t.Monitor.batches.Add(1)
		// The rows behind a new description may have lost columns, or overtaken rows that were skipped.
		suspect := len(items) > 0 && stream.Redescribed()
		if suspect || t.synchronous.Load() {
			if err := t.awaitVisible(ctx, items, &visible); err != nil {
				return err
			}
		}
		if suspect {
			if err := t.checkOutbox(ctx); err != nil {
				return err
			}
		}
		if err := t.engine.awaitRevision(ctx, stream.TakeRevision()); err != nil {
			return err
		}
		if _, err := t.engine.admit(ctx, items, through); err != nil {
			return err
		}
		if t.Drain && through >= t.server.WAL {
			return errDrained
		}
		return nil
	})
	switch {
	case errors.Is(err, errDrained):
		return t.awaitIdle(ctx)
	case errors.Is(err, source.ErrImpassable):
		return errors.Join(err, t.ledger.AskForNewSlot(ctx))
	}
	return err
}

func (t *term) openStream(ctx context.Context) (*source.Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, store.Timeout)
	defer cancel()
	cp := t.checkpoint
	slot, err := t.inspectSlot(ctx)
	if err != nil {
		return nil, err
	}
	if cp.Released != 0 {
		if err := t.ledger.SaveReleased(ctx, 0); err != nil {
			return nil, err
		}
	}
	return t.conn.Stream(ctx, t.outbox, source.StreamStart{
		Slot: cp.Slot, Confirmed: slot.Confirmed, After: cp.Position, Overlap: cp.Overlap, RevisionPrefix: store.RevisionPrefix(t.Schema),
	})
}

// awaitVisible holds items until queries can see their transactions. Under
// synchronous replication a commit is streamed before the standby has it, and
// a receiver that called back would find nothing.
func (t *term) awaitVisible(ctx context.Context, items []source.Item, snapshot *source.Snapshot) error {
	defer t.awaitingStandby.Store(false)
	for _, item := range items {
		for pause := time.Duration(0); !snapshot.Sees(item.XID); pause = min(2*pause+time.Millisecond/2, 100*time.Millisecond) {
			t.awaitingStandby.Store(pause > 0)
			err := sleep(ctx, pause)
			if err == nil {
				*snapshot, err = bounded(ctx, t.ledger.Store, source.TakeSnapshot)
			}
			if err != nil {
				return fmt.Errorf("wait for transaction %d to become visible: %w", item.XID, err)
			}
		}
	}
	return nil
}
