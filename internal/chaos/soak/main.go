// Soak is `make chaos`: two relays under every kind of fault. It exits 1 on a violation or a stall.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/outbox-relay/outbox-relay/internal/chaos"
	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

func main() {
	o := chaos.Options{Relays: 2, Kinds: chaos.Kinds(), Progress: os.Stderr}
	flag.Uint64Var(&o.Seed, "seed", rand.Uint64N(1_000_000), "fixes the faults; random by default")
	flag.IntVar(&o.Events, "events", 1_000_000, "commit at least this many events")
	flag.IntVar(&o.Faults, "faults", 100, fmt.Sprintf("deal this many faults; %d has each kind once", len(o.Kinds)))
	flag.Func("kinds", "deal only these `faults`, separated by commas", func(list string) (err error) {
		o.Kinds, err = parseKinds(list)
		return err
	})
	flag.Parse()
	if o.Events < 1 || o.Faults < 0 || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "soak takes only flags, with -events at least 1 and -faults at least 0: see -help")
		os.Exit(2)
	}
	if err := soak(o); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func parseKinds(list string) (kinds []chaos.Kind, err error) {
	known := chaos.Kinds()
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(known, func(k chaos.Kind) bool { return strings.EqualFold(string(k), strings.TrimSpace(name)) })
		if i < 0 {
			return nil, fmt.Errorf("%q is not one of %q", name, known)
		}
		kinds = append(kinds, known[i])
	}
	return kinds, nil
}

func soak(o chaos.Options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	pgtemp.UnsetEnv()
	dir, err := os.MkdirTemp("", "outbox-relay-chaos-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if o.Binary, err = relayproc.Build(ctx, dir); err != nil {
		return err
	}

	fmt.Fprintln(o.Progress, "seed", o.Seed)
	report, err := chaos.Run(ctx, o)
	if err != nil {
		return err
	}
	fmt.Print(report)
	if report.OK() {
		return nil
	}
	logs, err := os.CreateTemp("", "outbox-relay-chaos-*.log")
	if err != nil {
		return err
	}
	_, err = logs.WriteString(report.Logs)
	return errors.Join(fmt.Errorf("the soak failed; the logs are in %s", logs.Name()), err, logs.Close())
}
