package main

import (
	"fmt"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/config"
	"github.com/outbox-relay/outbox-relay/internal/probe"
	"github.com/outbox-relay/outbox-relay/relay"
)

// serveProbes starts the listener of OUTBOX_HTTP_ADDR, unless that is off.
func (c runCmd) serveProbes(cfg *config.Config, m *relay.Monitor, log *zap.Logger) (stop func(), err error) {
	addr := cfg.HTTPAddr
	if addr == "" {
		return func() {}, nil
	}
	level := zap.WarnLevel
	if c.Drain {
		level = zap.DebugLevel // it often runs beside the relay whose settings it shares
	}
	mux := probe.Handler(m.Live, m.Ready, m.Started)
	mux.Handle("GET /metrics", metricsHandler(cfg, m))
	stop, err = probe.Serve(addr, mux, log, func() {
		log.Log(level, "the port for probes and metrics is in use, so this relay runs without them until it is free: "+
			"give each relay on a machine its own OUTBOX_HTTP_ADDR", zap.String("address", addr))
	})
	if err != nil {
		return nil, usageError{fmt.Errorf("OUTBOX_HTTP_ADDR: %w: use an address of this machine and a port above 1023, or off", err)}
	}
	return stop, nil
}
