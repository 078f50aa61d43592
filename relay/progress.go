package relay

import (
	"context"
	"time"

	"github.com/jackc/pglogrepl"
	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/source"
)

// stalledAfter is how long the slot may stand still behind the WAL before the relay asks why.
const stalledAfter = 3 * time.Second

// progress is where the watcher last saw the slot, and when it last moved or had nowhere to go.
type progress struct {
	confirmed pglogrepl.LSN
	at        time.Time
}

// checkProgress finds the stalls that end in no error, and says whether the relay is in one.
func (t *term) checkProgress(ctx context.Context, server source.Server) error {
	stream := t.stream.Load()
	if stream == nil {
		if t.ledger.AfterFault && t.engine.hasCommitted() {
			t.sayScanning(ctx)
		}
		return nil
	}
	if err := t.conn.CheckSilence(ctx, t.ledger.Pool()); err != nil {
		return err
	}
	confirmed := stream.Confirmed()
	if confirmed != t.progress.confirmed || confirmed >= server.Flushed {
		t.progress = progress{confirmed, time.Now()}
	}
	if time.Since(t.progress.at) > stalledAfter {
		obstacle, err := t.obstacle(ctx)
		if obstacle != "" {
			t.waiting(ctx, obstacle)
		}
		if obstacle != "" || err != nil {
			return err
		}
	}
	// A fault that ends every term would otherwise show only for the instant between two.
	if !t.ledger.AfterFault || confirmed >= t.server.WAL || t.engine.hasCommitted() {
		t.sayStreaming(ctx)
	}
	return nil
}

func (t *term) obstacle(ctx context.Context) (string, error) {
	if t.awaitingStandby.Load() {
		return "a commit waits for a synchronous standby, and its events with it: " +
			"start the standby, or take it out of synchronous_standby_names", nil
	}
	return t.conn.Obstacle(ctx, t.ledger.Pool())
}

func (t *term) sayScanning(ctx context.Context) {
	t.working(ctx, t.ledger.Store, scanning)
}

func (t *term) sayStreaming(ctx context.Context) {
	t.working(ctx, t.ledger.Store, "streaming", zap.String("slot", t.checkpoint.Slot))
}

// hasCommitted reports whether any event has become durable in this term. It locks.
func (e *engine) hasCommitted() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.retired > 0
}
