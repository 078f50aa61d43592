package relay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Secrets are the options that may change while the relay runs.
//
// A rotation never makes a relay ask for the lead: replicas' files change at
// different moments, and they would pass it back and forth. Nor does it end the
// term, unless it is the way to Postgres that has changed.
type Secrets struct {
	DatabaseURL, ReplicationURL string
	Endpoint                    *endpoint.Endpoint // the default endpoint, or nil
	Keys                        endpoint.Keys
	TLS                         *endpoint.TLS // for every endpoint, or nil
}

// errReconnect ends a spell as standby.
var errReconnect = errors.New("the database URL has changed")

// rotate takes up the latest secrets, all but the URLs, and reports whether they were new.
// The watcher calls it during a term, and the main loop at other times.
func (p *process) rotate() bool {
	next := p.Secrets()
	if p.secrets.Swap(next) == next {
		return false
	}
	p.client.SetTLS(next.TLS)
	if next.Endpoint == nil {
		return true
	}
	// An endpoint that has not changed keeps its identity, and so its lane keeps its pace.
	if settings := fmt.Sprint(next.Endpoint.Fingerprint(), p.Adoption); settings != p.settings {
		p.settings = settings
		p.defaultEndpoint.Store(next.Endpoint)
	}
	return true
}

// moved reports whether the relay's connections were made with other URLs than the latest.
func (p *process) moved() bool {
	s := p.secrets.Load()
	return s.DatabaseURL != p.DatabaseURL || s.ReplicationURL != p.ReplicationURL
}

// move takes up the latest secrets with their URLs. The relay must hold no connection.
func (p *process) move() {
	p.rotate()
	s := p.secrets.Load()
	p.state.mu.Lock() // a report may be under way
	defer p.state.mu.Unlock()
	p.DatabaseURL, p.ReplicationURL = s.DatabaseURL, s.ReplicationURL
}

// followRotation has the engine take up new secrets, and reports whether it is time to reconnect.
func (t *term) followRotation(ctx context.Context) (reconnect bool, err error) {
	if t.rotate() {
		if err := t.redefine(ctx); err != nil {
			return false, err
		}
	}
	if t.movedAt.IsZero() {
		if !t.moved() {
			return false, nil
		}
		t.movedAt = time.Now()
	}
	// Nothing starts while a term ends, so it had better not end behind a request that hangs.
	return t.engine.windDown() || time.Since(t.movedAt) > t.ShutdownTimeout, nil
}

// redefine revises the endpoints that depend on the secrets, as a command would.
func (t *term) redefine(ctx context.Context) error {
	rows, err := t.ledger.AllEndpoints(ctx)
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(rows, 1000) {
		if err := reseal(ctx, t.ledger, t.define(chunk)); err != nil {
			return err
		}
	}
	if err := t.ledger.SaveDefault(ctx, t.defaultEndpoint.Load()); err != nil {
		return err
	}
	return t.ledger.Rotated(ctx, t.settings, t.engine.secretLanes)
}

// secretLanes names the default endpoint, and those that no key has opened. It locks.
func (e *engine) secretLanes() (names []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, l := range e.lanes {
		if l.endpoint == nil || !l.endpoint.Stored {
			names = append(names, l.Name)
		}
	}
	return names
}

// windDown starts no more requests that are likely to hang, and reports whether none does. It locks.
func (e *engine) windDown() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.windingDown = true
	for _, l := range e.lanes {
		for _, d := range l.held {
			if d.stage == sending && (d.polled || l.slow) {
				return false
			}
		}
	}
	return true
}

// reserveLead keeps the standbys away for the moment that it takes to reconnect.
func (t *term) reserveLead(ctx context.Context) {
	if !t.movedAt.IsZero() {
		_ = t.ledger.ReserveLead(ctx, t.name) // at worst, a standby takes over
	}
}

// mayLead reports whether the lock is free, and not promised to another relay.
func (p *process) mayLead(l store.Leadership) bool {
	return !l.Held && (l.Successor == "" || l.Successor == p.settings || l.Successor == p.name)
}
