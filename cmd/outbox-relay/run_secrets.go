package main

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/config"
	"github.com/outbox-relay/outbox-relay/relay"
)

// followFiles polls some secret files until ctx ends. Polling sees a swapped
// symlink, a rename and a network filesystem alike, where notifications would not.
func followFiles(ctx context.Context, live *config.Live, files *config.FileGroup, log *zap.Logger) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		warned := live.Current().Warnings
		changed, err := files.Poll(func(old, next *config.Config) error { return vetRotation(ctx, old, next) })
		switch {
		case changed == nil || ctx.Err() != nil:
		case err != nil:
			log.Warn("a changed secret file can't be used; the last good settings stay in force", zap.Strings("variables", changed), zap.Error(err))
		default:
			log.Info("secret files reloaded", zap.Strings("variables", changed))
			for _, warning := range live.Current().Warnings {
				if !slices.Contains(warned, warning) {
					log.Warn(warning)
				}
			}
		}
	}
}

// vetRotation makes the checks that need Postgres.
func vetRotation(ctx context.Context, old, next *config.Config) error {
	if next.DatabaseURL != old.DatabaseURL || next.ReplicationURL != old.ReplicationURL {
		if err := target(old).CheckMove(ctx, target(next)); err != nil {
			return err
		}
	}
	if next.SameKeys(old) {
		return nil
	}
	return target(old).CheckKeys(ctx, target(next))
}

// latestSecrets makes the function that relay.Options takes.
func latestSecrets(live *config.Live) func() *relay.Secrets {
	var (
		mu      sync.Mutex
		from    *config.Config
		secrets *relay.Secrets
	)
	return func() *relay.Secrets {
		mu.Lock()
		defer mu.Unlock()
		if c := live.Current(); c != from {
			from, secrets = c, &relay.Secrets{
				DatabaseURL: c.DatabaseURL, ReplicationURL: c.ReplicationURL, Endpoint: c.Endpoint, Keys: c.Keys, TLS: c.Network.TLS,
			}
		}
		return secrets
	}
}
