// Command bench measures the outbox-relay binary beside a River worker that
// does the same work, and exits 1 if it misses a target or loses an event.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

var (
	chosen  = flag.String("scenarios", strings.Join(scenarioNames(), ","), "the scenarios to run")
	rounds  = flag.Int("rounds", 3, "rounds of each comparison; the median is reported")
	timeout = flag.Duration("timeout", 15*time.Minute, "the limit for one contender's round")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	run := runBenchmark
	if flag.Arg(0) == riverWorkerCommand {
		run = runRiverWorker
	}
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runBenchmark(ctx context.Context) (err error) {
	if runtime.GOOS != "linux" {
		return errors.New("memory and CPU are read from /proc: run the benchmark on Linux")
	}
	if err := checkFlags(); err != nil {
		return err
	}
	selected, err := selectScenarios(*chosen)
	if err != nil {
		return err
	}

	dir, err := os.MkdirTemp("", "outbox-relay-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	binary, err := relayproc.Build(ctx, dir)
	if err != nil {
		return err
	}

	pgtemp.UnsetEnv()
	// Room enough that no checkpoint or eviction lands in one contender's
	// round. River rewrites its rows, so it gains the more from this.
	pg, err := pgtemp.Start(ctx, pgtemp.Options{Settings: map[string]string{
		"shared_buffers": "512MB", "max_wal_size": "4GB", "checkpoint_timeout": "1h",
	}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pg.Close()) }()

	machine, err := describeMachine(ctx, pg)
	if err != nil {
		return err
	}
	fmt.Println(machine)
	missed := 0
	for _, s := range selected {
		results, err := s.measure(ctx, pg, relayContender{binary: binary})
		if err != nil {
			return err
		}
		missed += report(os.Stdout, s.title(), results)
	}
	if missed > 0 {
		return fmt.Errorf("targets missed: %d; they are meant for the default sizes on a quiet machine", missed)
	}
	return nil
}

// checkFlags relies on every number being a size, a rate or a time.
func checkFlags() (err error) {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: choose with -scenarios, or see -help", flag.Arg(0))
	}
	flag.Visit(func(f *flag.Flag) {
		positive := true
		switch value := f.Value.(flag.Getter).Get().(type) {
		case int:
			positive = value > 0
		case time.Duration:
			positive = value > 0
		}
		if !positive {
			err = errors.Join(err, fmt.Errorf("-%s is %s: make it more than zero", f.Name, f.Value))
		}
	})
	return err
}
