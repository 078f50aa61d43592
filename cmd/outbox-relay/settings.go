package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
	"github.com/outbox-relay/outbox-relay/relay/send"
	"github.com/outbox-relay/outbox-relay/relay/setup"
	"github.com/outbox-relay/outbox-relay/relay/source"
)

var errNoDatabase = errors.New("OUTBOX_DATABASE_URL: is not set: give it a connection string, such as postgres://user:password@host/database")

// loadConfig reads the environment, and reports every wrong variable at once.
func loadConfig(needsDatabase bool) (*config.Config, error) {
	cfg, err := config.Load(os.Environ())
	if needsDatabase && !config.HasDatabase(os.Environ()) {
		err = errors.Join(errNoDatabase, err)
	}
	if err != nil {
		return nil, usageError{err}
	}
	return cfg, nil
}

// loadForCommand is loadConfig for the commands that have no log.
func loadForCommand(needsDatabase bool) (*config.Config, error) {
	cfg, err := loadConfig(needsDatabase)
	if err != nil {
		return nil, err
	}
	for _, warning := range cfg.Warnings {
		fmt.Fprintln(os.Stderr, "warning:", printable(warning))
	}
	return cfg, nil
}

func target(cfg *config.Config) setup.Target {
	return setup.Target{
		DatabaseURL: cfg.DatabaseURL, ReplicationURL: cfg.ReplicationURL, Schema: cfg.Schema, Environment: cfg.Environment,
		Adoption: source.Adoption{Table: cfg.Table, Columns: cfg.Columns}, Start: cfg.Start,
		Keys: cfg.Keys, Retention: cfg.Retention, DeadRetention: cfg.DeadRetention,
		Sending: send.Options{Network: cfg.Network, UserAgent: "outbox-relay/" + version(), MaxInFlight: cfg.MaxInFlight},
	}
}

// withAdmin runs a command that works through Postgres.
func withAdmin(fn func(*admin.Admin, *config.Config) error) error {
	cfg, err := loadForCommand(true)
	if err != nil {
		return err
	}
	a, err := admin.Open(target(cfg))
	if err != nil {
		return err
	}
	defer a.Close()
	return fn(a, cfg)
}
