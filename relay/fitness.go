package relay

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/setup"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// checkFit migrates, and fails unless this relay could lead here. One that
// could not must never touch the lock or disturb a leader.
func (p *process) checkFit(ctx context.Context, st *store.Store) (source.Server, error) {
	if err := st.Ping(ctx); err != nil {
		return source.Server{}, err
	}
	server, err := bounded(ctx, st, source.Inspect)
	if err != nil {
		return server, err
	}
	// Migrate even if streaming must wait, so that the application can write.
	if p.Migrate && !server.InRecovery && server.Major >= 14 {
		if err := p.migrate(ctx, st); err != nil {
			return server, err
		}
	}
	if err := errors.Join(server.Problems()...); err != nil {
		return server, err
	}
	if err := st.RequireLatest(ctx); err != nil {
		return server, err
	}
	p.installed = true
	cp, err := st.Checkpoint(ctx)
	if err != nil {
		return server, err
	}
	if err := cp.CopyError(p.Environment); err != nil {
		return server, err
	}
	found, err := st.HasEndpoints(ctx)
	// Once there is a slot, waiting for an endpoint would hold WAL.
	if err == nil && !found && p.defaultEndpoint.Load() == nil && cp.Slot == "" {
		err = setup.ErrNoEndpoint
	}
	return server, err
}

// checkSuccession fails where a takeover would. Otherwise a relay could stand
// by in seeming health, and show its fault only when the leader has gone.
func (p *process) checkSuccession(ctx context.Context, st *store.Store) error {
	ctx, cancel := context.WithTimeout(ctx, store.Timeout)
	defer cancel()
	cp, err := st.Checkpoint(ctx)
	if err != nil {
		return err
	}
	outbox, err := p.Outbox(ctx, st, cp)
	if err != nil {
		return err
	}
	if err := p.CheckStart(ctx, st, cp, outbox); err != nil {
		return err
	}
	conn, err := p.Connect(ctx)
	if err == nil {
		conn.Close()
	}
	if source.Crowded(err) {
		return nil // the leader will leave a place
	}
	return err
}

// migrate creates or upgrades the schema. That has no time limit, so it says when it is slow.
func (p *process) migrate(ctx context.Context, st *store.Store) error {
	// A restore would load its rows into tables made now, and they would be sent as new events.
	if p.installed {
		version, err := st.Version(ctx)
		if err != nil {
			return err
		}
		if version == 0 {
			return fmt.Errorf("schema %s has gone since this relay started: if a restore is under way, let it finish; "+
				"otherwise run `outbox-relay migrate`", p.Schema)
		}
	}
	defer time.AfterFunc(store.Timeout, func() {
		p.waiting(ctx, "the migration has not finished: look for a lock, an absent synchronous standby or a broken network")
	}).Stop()
	p.Monitor.expect(mainLoop, time.Time{})
	defer p.Monitor.expectOnly(mainLoop)
	_, err := st.Migrate(ctx)
	return err
}
