package main

import (
	"context"
	"errors"
	"net/http"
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
	check := func() error {
		_, err := loadConfig(true)
		return err
	}
	for {
		awaitSettings(ctx, check)
		if ctx.Err() != nil {
			return nil
		}
		err := c.run(ctx)
		if _, wrong := errors.AsType[usageError](err); !wrong {
			return err
		}
		// Unless a file changed just now, the fault is an address to listen on, which only a restart changes.
		if check() == nil {
			check = func() error { return err }
		}
	}
}

// awaitSettings returns once check passes or ctx ends. Until then the relay is live but
// not ready, and serves no metrics, so that monitoring counts it as absent.
func awaitSettings(ctx context.Context, check func() error) {
	err := check()
	if err == nil {
		return
	}
	log := newLogger(&config.Config{})
	var reason atomic.Pointer[string]
	report := func(err error) {
		if text, last := err.Error(), reason.Load(); last == nil || *last != text {
			reason.Store(&text)
			log.Error("waiting for settings: a file is read again each second, but a variable needs a restart", zap.Error(err))
		}
	}
	report(err)

	mux := http.NewServeMux()
	mux.Handle("GET "+probe.Live, probe.Check(func() (bool, string) { return true, "waiting for settings" }))
	mux.Handle("GET "+probe.Ready, probe.Check(func() (bool, string) { return false, *reason.Load() }))
	// An address that is wrong or can't be bound is among the faults that the relay reports.
	if addr, _ := config.HTTPAddr(os.Environ()); addr != "" {
		if stop, err := probe.Serve(addr, mux, log, func() {}); err == nil {
			defer stop()
		}
	}
	for ; err != nil; err = check() {
		report(err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}
