package relay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

const (
	watchEvery = time.Second
	// lease is how long after a good check requests may start. It is shorter than
	// the time in which Postgres evicts a frozen leader, so one that thaws sends nothing.
	lease = 10 * time.Second
)

// watch checks, until something is wrong, for what the stream would not tell us.
// It calls yield to end the term in good order.
func (t *term) watch(ctx context.Context, yield func()) error {
	t.Monitor.expectOnly(watcherLoop)
	census, endCensus := t.openCensus(ctx)
	defer endCensus()
	var mark feederMark
	for yielded := false; ; {
		mark = t.takePulse(mark)
		if err := sleep(ctx, watchEvery); err != nil {
			return err
		}
		began := time.Now()
		reason, err := t.check(ctx, census)
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("the database has not answered for %s: check it and the network: %w", store.Timeout, err)
		}
		if err != nil {
			return err
		}
		if reason != "" && !yielded {
			t.log.Info("stepping down: " + reason)
			yielded = true
			t.Monitor.expect(mainLoop, time.Now().Add(t.ShutdownTimeout))
			yield()
		}
		t.Monitor.heard()
		t.engine.renew(began.Add(lease))
	}
}

// check returns an error to end the term at once, or a reason to end it in good order.
func (t *term) check(ctx context.Context, census *census) (reason string, err error) {
	ctx, cancel := context.WithTimeout(ctx, store.Timeout)
	defer cancel()

	l, err := t.ledger.Leadership(ctx)
	switch {
	case err != nil:
		return "", err
	case l.Epoch != t.epoch:
		return "", store.ErrDeposed
	case !l.Held:
		return "", errors.New("the server has closed the replication connection")
	case l.Successor != "" && l.Successor != t.settings:
		reason = "a relay with other settings has started"
	}

	if reconnect, err := t.followRotation(ctx); err != nil {
		return "", err
	} else if reconnect && reason == "" {
		reason = errReconnect.Error()
	}

	t.engine.noteRevision(l.Revision) // the stream does too, unless it lags

	server, err := source.Inspect(ctx, t.ledger.Pool())
	if err == nil {
		err = errors.Join(server.Problems()...)
	}
	if err != nil {
		return "", err
	}
	census.noteWAL(server.Flushed)
	t.synchronous.Store(server.SyncStandbys != "")

	// Nothing can have changed in a cluster that has written nothing, and ended no transaction.
	if last := t.checked; server.WAL != last.WAL || server.OldestXID != last.OldestXID || server.NextXID != last.NextXID {
		if err := t.checkOutbox(ctx); err != nil {
			return "", err
		}
		t.checked = server
	}
	// The publication was whole after this sample, so the stream skipped nothing before it.
	t.advanceHorizon(server)
	return reason, t.checkProgress(ctx, server)
}

// checkOutbox fails unless the tables and the publication are as the term found them.
func (t *term) checkOutbox(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, store.Timeout)
	defer cancel()
	outbox, err := source.Describe(ctx, t.ledger.Pool(), t.Schema, t.outbox.Adoption)
	if err != nil {
		return err
	}
	publication, err := source.InspectPublication(ctx, t.ledger.Pool(), outbox)
	if err == nil && (publication != t.publication || !slices.Equal(outbox.Tables, t.outbox.Tables)) {
		return errors.New("the publication or an outbox table has changed")
	}
	return err
}
