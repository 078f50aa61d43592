package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// trial is one contender's round of one scenario, in a database of its own.
type trial struct {
	contender   contender
	events      int
	pg          *pgtemp.Server
	db          *pgxpool.Pool
	receiver    *receiver
	memoryLimit float64            // in MiB, if not the usual
	settings    []string           // beyond the three that are required
	pruned      bool               // retention removes the successes, so they can't be counted
	sender      *relayproc.Process // nil while none runs
	stopping    chan struct{}      // closed once the sender is meant to exit
	fail        context.CancelCauseFunc
}

func runTrial(ctx context.Context, pg *pgtemp.Server, s scenario, c contender) (_ []figure, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, *timeout,
		fmt.Errorf("gave up after %s: on a slow machine, raise -timeout", *timeout))
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer func() { err = errors.Join(err, context.Cause(ctx)) }()

	t := &trial{contender: c, events: s.events(), pg: pg, fail: fail}
	if t.db, err = freshDatabase(ctx, pg); err != nil {
		return nil, err
	}
	defer t.db.Close()
	if t.receiver, err = listen(ctx, t.events, fail); err != nil {
		return nil, err
	}
	defer t.receiver.close()
	if err := c.install(ctx, t); err != nil {
		return nil, err
	}
	defer func() { _ = t.stop(ctx) }()

	figures, err := s.run(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := t.stop(ctx); err != nil {
		return nil, err
	}
	return figures, t.checkRecorded(ctx)
}

// env holds the only settings that a sender gets.
func (t *trial) env() []string {
	return append([]string{
		"OUTBOX_DATABASE_URL=" + t.pg.URL(database),
		"OUTBOX_ENDPOINT_URL=" + t.receiver.url,
		"OUTBOX_ENDPOINT_SECRET=" + t.receiver.secret,
	}, t.settings...)
}

// load inserts all the events, perTransaction at a time.
func (t *trial) load(ctx context.Context, perTransaction int, nth func(int) event) error {
	return t.loadRange(ctx, 0, t.events, perTransaction, nth)
}

// loadRange inserts the events from n up to, but not including, limit.
func (t *trial) loadRange(ctx context.Context, n, limit, perTransaction int, nth func(int) event) error {
	const perStatement = 1000
	for n < limit {
		end := min(n+perTransaction, limit)
		err := pgx.BeginFunc(ctx, t.db, func(tx pgx.Tx) error {
			for n < end {
				var batch []event
				for ; n < end && len(batch) < perStatement; n++ {
					batch = append(batch, nth(n))
				}
				if err := t.contender.insert(ctx, tx, batch); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("insert events: %w", err)
		}
	}
	// Give the planner its statistics, and leave autovacuum nothing to start with.
	_, err := t.db.Exec(ctx, "VACUUM ANALYZE "+t.contender.table())
	return err
}

// start returns once the sender is ready. Its exit before stop fails the trial.
func (t *trial) start(ctx context.Context) error {
	sender, err := t.contender.start(t)
	if err != nil {
		return err
	}
	stopping := make(chan struct{})
	t.sender, t.stopping = sender, stopping
	go func() {
		<-sender.Done()
		select {
		case <-stopping:
		default:
			t.fail(sender.Exited())
		}
	}()
	return sender.WaitFor(ctx, relayproc.Ready)
}

// stop ends the sender cleanly, if one runs.
func (t *trial) stop(ctx context.Context) error {
	if t.sender == nil {
		return nil
	}
	sender := t.sender
	t.sender = nil
	close(t.stopping)
	return sender.Stop(ctx)
}

// delivered waits until every event has arrived and its success is committed,
// and returns when that was first seen. It leaves Postgres alone until the
// receiver has everything.
func (t *trial) delivered(ctx context.Context) (time.Time, error) {
	if err := t.receiver.wait(ctx); err != nil {
		return time.Time{}, fmt.Errorf("%w; the sender's log ends:\n%s", err, t.sender.Log())
	}
	return poll(ctx, t.db, 10*time.Millisecond,
		"SELECT count(*) >= $1 FROM ("+t.contender.successes()+") AS s", t.events)
}

// checkRecorded is the exact form of the count that delivered keeps cheap.
func (t *trial) checkRecorded(ctx context.Context) error {
	if t.pruned {
		return nil
	}
	var recorded, distinct int
	err := t.db.QueryRow(ctx, "SELECT count(*), count(DISTINCT id) FROM ("+t.contender.successes()+") AS s (id)").
		Scan(&recorded, &distinct)
	if err == nil && (recorded != t.events || distinct != t.events) {
		return fmt.Errorf("%d events were inserted, but %d successes are recorded for %d events", t.events, recorded, distinct)
	}
	return err
}
