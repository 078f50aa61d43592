package main

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/config"
	"github.com/outbox-relay/outbox-relay/internal/probe"
)

// runPatiently is run for a Kubernetes sidecar, whose exit would take its application out of service.
func (c runCmd) runPatiently(ctx context.Context) error {
	if c.Drain {
		return usageError{errors.New("--drain is to exit, and --wait-for-settings to stay up: give one of them")}
	}
	load := func() (*config.Config, error) { return loadConfig(true) }
	cfg, err := load()
	if err != nil {
		if cfg = awaitSettings(ctx, err, load); cfg == nil {
			return nil
		}
	}
	err = c.run(ctx, cfg)
	if _, wrong := errors.AsType[usageError](err); !wrong {
		return err
	}
	// The fault is an address to listen on, which only a restart changes.
	awaitSettings(ctx, err, func() (*config.Config, error) { return nil, err })
	return nil
}

// awaitSettings reports err until load succeeds, or returns nil once ctx ends. Meanwhile the
// relay is live but not ready, and serves no metrics, so that monitoring counts it as absent.
func awaitSettings(ctx context.Context, err error, load func() (*config.Config, error)) *config.Config {
	log := newLogger(&config.Config{})
	var reason atomic.Pointer[string]
	report := func(err error) {
		if text, last := err.Error(), reason.Load(); last == nil || *last != text {
			reason.Store(&text)
			log.Error("waiting for settings: a file is read again each second, but a variable needs a restart", zap.Error(err))
		}
	}
	report(err)

	waiting := func() (bool, string) { return false, *reason.Load() }
	mux := probe.Handler(func() (bool, string) { return true, "waiting for settings" }, waiting, waiting)
	// An address that is wrong or can't be bound is among the faults that the relay reports.
	if addr, _ := config.HTTPAddr(os.Environ()); addr != "" {
		if stop, err := probe.Serve(addr, mux, log, func() {}); err == nil {
			defer stop()
		}
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
		cfg, err := load()
		if err == nil {
			return cfg
		}
		report(err)
	}
}
