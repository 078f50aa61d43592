// Package chaos runs the real binary on real Postgres under random faults, and
// checks what a receiver saw against the rows that the database committed.
//
// A seed fixes the faults and the random numbers of each part. It can't fix the
// timing, so a failure may take a few runs to show again.
package chaos

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// Options describe a run.
type Options struct {
	Binary string
	Seed   uint64
	Relays int // LongFreeze needs two
	Events int // at least this many are committed
	Faults int
	Kinds  []Kind
	// Progress gets a line for each fault.
	Progress io.Writer
}

type run struct {
	Options
	random    *rand.Rand
	db        *database
	receiver  *receiver
	writers   *writers
	relays    []*replica
	processes []*relayproc.Process // past and present
	history   History
}

// Run deals the faults and checks the promises. An error means that there is
// nothing to check; a stall is in the report.
func Run(ctx context.Context, o Options) (_ *Report, err error) {
	began := time.Now()
	r := &run{Options: o, random: rand.New(rand.NewPCG(o.Seed, 0))}
	if r.db, err = startDatabase(ctx); err != nil {
		return nil, err
	}
	defer r.db.close()
	if r.receiver, err = startReceiver(fork(r.random)); err != nil {
		return nil, err
	}
	defer r.receiver.close()
	defer r.killRelays()
	if err := r.deploy(ctx); err != nil {
		return nil, err
	}

	report := &Report{Seed: o.Seed, Postgres: r.db.server.Major(), Faults: map[Kind]int{}}
	report.Failure = r.soak(ctx)
	r.endFaults()
	r.killRelays()
	report.Logs = r.logs()
	for _, f := range r.history.Faults {
		report.Faults[f.Kind]++
	}
	if report.Failure == nil {
		fmt.Fprintf(r.Progress, "%s  checking\n", clock(time.Now()))
		if err := r.collect(ctx); err != nil {
			return nil, err
		}
		report.Verdict = Check(&r.history)
	}
	report.Took = time.Since(began)
	return report, nil
}

func (r *run) deploy(ctx context.Context) error {
	if err := execute(ctx, r.db.server, appSchema); err != nil {
		return err
	}
	for range r.Relays {
		if err := r.addReplica(ctx); err != nil {
			return err
		}
	}
	return r.awaitZero(ctx, r.db.server, "the first start", `SELECT 1 - count(*) FROM pg_stat_replication WHERE state = 'streaming'`)
}

// soak writes events while it deals the faults, and returns once nothing is left to send.
func (r *run) soak(ctx context.Context) error {
	_, url, err := r.db.route()
	if err != nil {
		return err
	}
	planned, expected := plan(r.random, r.Kinds, r.Faults), time.Second
	for _, b := range planned {
		expected += b.takes
	}
	r.writers = &writers{url: url, target: int64(r.Events), rate: float64(r.Events) / expected.Seconds(), sent: &r.receiver.answered}
	r.writers.start(ctx, r.random)
	defer r.writers.stop()

	for _, b := range planned {
		if err := r.strike(ctx, b); err != nil {
			return fmt.Errorf("fault %d (%s): %w", len(r.history.Faults), b.kind, err)
		}
	}
	if err := r.awaitRecovery(ctx); err != nil {
		return err
	}
	if err := r.awaitEvents(ctx, r.Events); err != nil {
		return err
	}
	r.writers.stop()
	return r.awaitDeliveries(ctx)
}

// strike deals one fault. At times it leaves the next to land in the middle of the recovery.
func (r *run) strike(ctx context.Context, b blow) error {
	// A flaky receiver keeps the relay off its fast path, so some spells are calm.
	flakiness := []float64{1, 0.1, 1, 0}
	r.receiver.set(flakiness[len(r.history.Faults)%len(flakiness)], false)
	if err := sleep(ctx, upTo(r.random, 500*time.Millisecond)); err != nil {
		return err
	}
	if err := r.checkAlive(); err != nil {
		return err
	}

	r.history.Faults = append(r.history.Faults, Fault{Kind: b.kind, Span: Span{Start: time.Now()}})
	fmt.Fprintf(r.Progress, "%s  %3d/%d  %-22s %d events so far\n",
		clock(time.Now()), len(r.history.Faults), r.Faults, b.kind, r.writers.committed.Load())
	if err := b.deal(r, ctx); err != nil {
		return err
	}
	recovery := r.awaitRecovery
	switch r.random.IntN(6) {
	case 0, 1:
		return nil
	case 2:
		recovery = r.awaitDeliveries
	}
	if err := recovery(ctx); err != nil {
		return err
	}
	// Else the faults could be over with most of the events still to come.
	return r.awaitEvents(ctx, r.Events*len(r.history.Faults)/r.Faults)
}

func (r *run) current() *Fault { return &r.history.Faults[len(r.history.Faults)-1] }

func (r *run) endFaults() {
	for i := range r.history.Faults {
		if f := &r.history.Faults[i]; f.End.IsZero() {
			f.End = time.Now()
		}
	}
}

func (r *run) killRelays() {
	for _, process := range r.processes {
		process.Kill()
	}
}

// collect completes the history.
func (r *run) collect(ctx context.Context) error {
	events, err := readEvents(ctx, r.db.server, nil)
	if err != nil {
		return err
	}
	heals, err := readHeals(ctx, r.db.server)
	h := &r.history
	h.Events, h.Heals, h.Requests = append(events, h.Events...), append(h.Heals, heals...), r.receiver.close()
	return err
}
