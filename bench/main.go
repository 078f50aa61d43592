// Command bench measures the outbox-relay binary beside a River worker that
// does the same work, and exits 1 if it misses a target or loses an event.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

var errMissed = errors.New("targets missed")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	var err error
	if isRiverWorker() {
		err = runRiverWorker(ctx)
	} else {
		err = runBenchmark(ctx, os.Args[1:], os.Stdout, os.Stderr)
	}
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func isRiverWorker() bool { return slices.Equal(os.Args[1:], []string{riverWorkerCommand}) }

func runBenchmark(ctx context.Context, args []string, out, progress io.Writer) (err error) {
	if runtime.GOOS != "linux" {
		return errors.New("memory and CPU are read from /proc: run the benchmark on Linux")
	}
	r := &runner{river: &riverContender{}, progress: progress, done: map[entryKey][]figure{}}
	if r.options, err = parseOptions(args); err != nil {
		return err
	}
	if r.binary == "" {
		dir, err := os.MkdirTemp("", "outbox-relay-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if r.binary, err = relayproc.Build(ctx, dir); err != nil {
			return err
		}
	}
	r.relay = relayContender{"relay", r.binary}

	pgtemp.UnsetEnv()
	// Room enough that no checkpoint lands in one contender's round. River
	// rewrites its rows, so it gains the more from this.
	r.pg, err = pgtemp.Start(ctx, pgtemp.Options{Settings: map[string]string{
		"shared_buffers": "512MB", "min_wal_size": "4GB", "max_wal_size": "16GB", "checkpoint_timeout": "1h",
	}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.pg.Close()) }()
	machine, err := describeMachine(ctx, r.pg)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(out, machine)

	missed := 0
	for _, size := range r.sizes {
		rows, failures := r.measure(ctx, size)
		missed += report(out, size, rows)
		if err = errors.Join(err, failures, ctx.Err()); ctx.Err() != nil {
			break
		}
	}
	if err == nil && missed > 0 {
		return fmt.Errorf("%w: %d; they are meant for the default sizes on a quiet machine", errMissed, missed)
	}
	return err
}
