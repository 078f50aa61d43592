package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// trial is one contender's round of one workload, in a database of its own.
type trial struct {
	workload
	contender contender
	payloads  payloads
	pg        *pgtemp.Server
	db        *pgxpool.Pool
	receiver  *receiver
	progress  io.Writer
	fail      context.CancelCauseFunc
	settings  []string  // beyond those that the workload implies
	since     time.Time // earlier successes are history

	sender       *relayproc.Process // nil while none runs
	stopping     chan struct{}      // closed once the sender is meant to exit
	stopScraping func()             // nil while nobody scrapes
	exitedCPU    time.Duration      // of the commands and senders that have ended
	commandPeak  float64            // the last command's memory, in MiB
}

// measure drives a trial. It returns the same figures in every round.
type measure func(*trial, context.Context) ([]figure, error)

func (r *runner) trial(ctx context.Context, c contender, w workload, run measure) (_ []figure, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout,
		fmt.Errorf("gave up after %s: on a slow machine, raise -timeout", r.timeout))
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer func() { err = errors.Join(err, context.Cause(ctx)) }()

	t := &trial{workload: w, contender: c, payloads: newPayloads(w.payload), pg: r.pg, progress: r.progress, since: time.Now(), fail: fail}
	if t.db, err = freshDatabase(ctx, r.pg); err != nil {
		return nil, err
	}
	defer t.db.Close()
	if t.receiver, err = listen(w, t.payloads, fail); err != nil {
		return nil, err
	}
	defer t.receiver.server.Close()
	defer func() { _ = t.stop(ctx) }()

	figures, err := run(t, ctx)
	if err != nil {
		return nil, err
	}
	return figures, t.stop(ctx)
}

// env holds the only settings that a sender gets.
func (t *trial) env() []string {
	env := []string{
		"OUTBOX_DATABASE_URL=" + t.pg.URL(database),
		"OUTBOX_ENDPOINT_URL=" + t.receiver.url,
		"OUTBOX_ENDPOINT_SECRET=" + t.receiver.secret,
		"OUTBOX_ENDPOINT_DIALECT=" + string(t.dialect),
		"OUTBOX_CA=" + t.receiver.certificate,
	}
	if t.concurrency > 0 {
		env = append(env, "OUTBOX_ENDPOINT_CONCURRENCY="+strconv.Itoa(t.concurrency))
	}
	return append(env, t.settings...)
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
	if err := sender.WaitFor(ctx, relayproc.Ready); err != nil || !t.scraped {
		return err
	}
	return t.scrape(ctx)
}

// stop ends the sender cleanly, if one runs.
func (t *trial) stop(ctx context.Context) error {
	if t.sender == nil {
		return nil
	}
	if t.stopScraping != nil {
		t.stopScraping()
		t.stopScraping = nil
	}
	sender := t.sender
	t.sender = nil
	t.exitedCPU += processCPU(sender.Pid())
	close(t.stopping)
	return sender.Stop(ctx)
}

// recorded waits for one of the receiver's signals, and then until the n
// deliveries accepted by then are committed. It returns when that was first
// seen. It leaves Postgres alone until the signal.
func (t *trial) recorded(ctx context.Context, signal chan struct{}) (n int, at time.Time, err error) {
	if n, err = t.receiver.wait(ctx, signal); err != nil {
		return n, at, fmt.Errorf("%w; the sender's log ends:\n%s", err, t.sender.Log())
	}
	at, err = poll(ctx, t.db, 5*time.Millisecond, "SELECT count(*) >= $2 FROM ("+t.contender.successes()+") AS s", t.since, n)
	return n, at, err
}

// check makes sure that each delivery succeeded exactly once.
func (t *trial) check(ctx context.Context) error {
	if _, _, err := t.recorded(ctx, t.receiver.allAccepted); err != nil {
		return err
	}
	var recorded, distinct int
	err := t.db.QueryRow(ctx, "SELECT count(*), count(DISTINCT id) FROM ("+t.contender.successes()+") AS s (id)", t.since).
		Scan(&recorded, &distinct)
	if err == nil && (recorded != t.deliveries() || distinct != t.deliveries()) {
		return fmt.Errorf("%d deliveries were due, but %d successes are recorded for %d", t.deliveries(), recorded, distinct)
	}
	return err
}
