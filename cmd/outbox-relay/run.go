package main

import (
	"context"
	"io"
	stdlog "log"
	"os"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"github.com/outbox-relay/outbox-relay/config"
	"github.com/outbox-relay/outbox-relay/relay"
	"github.com/outbox-relay/outbox-relay/relay/tracing"
)

type runCmd struct {
	Drain           bool `help:"Send what is due, then exit."`
	WaitForSettings bool `help:"With wrong settings, stay up and report them until they are right. For a Kubernetes sidecar."`
}

func (c runCmd) Run(ctx context.Context) error {
	if c.WaitForSettings {
		return c.runPatiently(ctx)
	}
	cfg, err := loadConfig(true)
	if err != nil {
		return err
	}
	return c.run(ctx, cfg)
}

func (c runCmd) run(ctx context.Context, cfg *config.Config) error {
	log := newLogger(cfg)
	log.Info("starting", zap.String("version", version()), zap.String("schema", cfg.Schema))
	for _, warning := range cfg.Warnings {
		log.Warn(warning)
	}
	// net/http logs a trace collector's stray bytes there, and they may echo a secret.
	stdlog.SetOutput(io.Discard)
	live := config.NewLive(cfg)
	monitor := relay.NewMonitor()
	stopProbes, err := c.serveProbes(cfg, monitor, log)
	if err != nil {
		return err
	}
	defer stopProbes()
	if cfg.Admin.Token != "" && !c.Drain {
		stop, err := serveAdmin(ctx, live.Current, log)
		if err != nil {
			return err
		}
		defer stop()
	}
	for _, files := range live.FileGroups() {
		go followFiles(ctx, live, files, log)
	}
	to := target(cfg)
	to.Sending.Tracer = tracing.New(cfg.Tracing, version(), log)
	defer to.Sending.Tracer.Close()
	return relay.Run(ctx, relay.Options{
		Target: to, Migrate: cfg.Migrate, Secrets: latestSecrets(live), MaxInFlight: cfg.MaxInFlight,
		ShutdownTimeout: cfg.ShutdownTimeout, Drain: c.Drain, Monitor: monitor,
	}, log)
}

func newLogger(cfg *config.Config) *zap.Logger {
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime, format.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(format)
	if cfg.LogFormat == "console" || cfg.LogFormat == "" && term.IsTerminal(int(os.Stderr.Fd())) {
		encoder = zapcore.NewConsoleEncoder(format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), cfg.LogLevel))
}
