package relay

import (
	"context"
	"errors"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/setup"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// standbyPoll is how often a standby looks at the lock. Waiting on the lock
// instead would hold a snapshot open, and with it hold back vacuum.
const standbyPoll = 250 * time.Millisecond

// standBy returns once this relay should try to lead. Until then it holds one
// ordinary connection, and so takes no WAL sender from a real replica.
func (p *process) standBy(ctx context.Context) error {
	st, err := store.Open(p.DatabaseURL, p.Schema, "outbox-relay standby", 1)
	if err != nil {
		return err
	}
	defer st.Close()
	server, err := p.checkFit(ctx, st)
	if err != nil {
		return err
	}

	for began := time.Now(); ; {
		l, err := st.Leadership(ctx)
		if err != nil {
			return err
		}
		if !l.Held && (l.Successor == "" || l.Successor == p.settings) {
			return nil
		}
		if l.Held && l.Settings == p.settings {
			p.newcomer = false
		}
		if p.newcomer {
			// In a rolling deploy, events should be routed by the new settings at once.
			if err := st.AskToLead(ctx, p.settings); err != nil {
				return err
			}
		} else if p.Drain {
			if err := p.awaitLeader(ctx, st, server, began); err != nil {
				return err
			}
		}
		p.working(ctx, st, "standing by")
		if err := sleep(ctx, standbyPoll); err != nil {
			return err
		}
	}
}

// checkFit migrates, and fails unless this relay could lead here. One that
// could not must never touch the lock or disturb a leader.
func (p *process) checkFit(ctx context.Context, st *store.Store) (source.Server, error) {
	if err := st.Ping(ctx); err != nil {
		return source.Server{}, err
	}
	server, err := inspect(ctx, st)
	if err != nil {
		return server, err
	}
	// Migrate even if streaming must wait, so that the application can write.
	if p.Migrate && !server.InRecovery && server.Major >= 14 {
		if _, err := st.Migrate(ctx); err != nil {
			return server, err
		}
	}
	if err := errors.Join(server.Problems()...); err != nil {
		return server, err
	}
	if err := st.RequireLatest(ctx); err != nil {
		return server, err
	}
	cp, err := st.Checkpoint(ctx)
	if err != nil {
		return server, err
	}
	if err := cp.CopyError(p.Environment); err != nil {
		return server, err
	}
	found, err := st.HasEndpoints(ctx)
	if err == nil && !found && p.Endpoint == nil {
		err = setup.ErrNoEndpoint
	}
	return server, err
}

// inspect reads the server's state, within the store's timeout.
func inspect(ctx context.Context, st *store.Store) (source.Server, error) {
	ctx, cancel := context.WithTimeout(ctx, store.Timeout)
	defer cancel()
	return source.Inspect(ctx, st.Pool())
}
