// Package admin has the operations that operators run. They work through
// Postgres, so they need no running relay and are safe beside one.
package admin

import (
	"context"

	"github.com/outbox-relay/outbox-relay/relay/setup"
	"github.com/outbox-relay/outbox-relay/relay/source"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Admin operates on one relay schema.
type Admin struct {
	target setup.Target
	// latest is the target with its latest secrets: the URLs, the keys and the certificates.
	latest func() setup.Target
	store  *store.Store
	// only is the tenant that it is confined to, or empty.
	only string
	// shared is true in a server. There, lookups has an element while an event is being read.
	shared  bool
	lookups chan struct{}

	overview *recent[Overview]
	overdue  *recent[[]string]
}

// Open prepares to connect to the target.
func Open(target setup.Target) (*Admin, error) {
	st, err := store.Open(target.DatabaseURL, target.Schema, "outbox-relay command", 2)
	return newAdmin(func() setup.Target { return target }, st, false), err
}

// OpenShared is Open for a server, whose requests share a few connections that close when they are idle.
func OpenShared(latest func() setup.Target) (*Admin, error) {
	st, err := store.OpenOnDemand(func() string { return latest().DatabaseURL }, latest().Schema, "outbox-relay admin", 4)
	return newAdmin(latest, st, true), err
}

func newAdmin(latest func() setup.Target, st *store.Store, shared bool) *Admin {
	return &Admin{
		target: latest(), latest: latest, store: st, shared: shared,
		lookups: make(chan struct{}, 1), overview: newRecent[Overview](), overdue: newRecent[[]string](),
	}
}

// Close releases the connections.
func (a *Admin) Close() { a.store.Close() }

// Status reports on the relays and their work.
func (a *Admin) Status(ctx context.Context) (store.Status, error) {
	return a.status(ctx, a.store.Status)
}

func (a *Admin) status(ctx context.Context, read func(context.Context) (store.Status, error)) (store.Status, error) {
	cp, err := a.checkpoint(ctx)
	if err != nil {
		return store.Status{}, err
	}
	status, err := read(ctx)
	// This holds whether or not a relay has been here to report it. The label is
	// left to the relays, as the operator's shell may not have it.
	if copied := cp.CopyError(cp.Environment); copied != nil {
		status.Waiting = &store.Waiting{Reason: copied.Error()}
	}
	return status, err
}

func (a *Admin) checkpoint(ctx context.Context) (store.Checkpoint, error) {
	if err := a.store.RequireLatest(ctx); err != nil {
		return store.Checkpoint{}, err
	}
	return a.store.Checkpoint(ctx)
}

// Heal has the leader scan the table from its horizon or, with all, from its first wanted row.
func (a *Admin) Heal(ctx context.Context, all bool) error {
	if err := a.store.RequireLatest(ctx); err != nil {
		return err
	}
	return a.store.ForceHeal(ctx, all)
}

// tables describes the outbox tables, the adopted one first.
func (a *Admin) tables(ctx context.Context) (source.Outbox, store.Checkpoint, error) {
	cp, err := a.checkpoint(ctx)
	if err != nil {
		return source.Outbox{}, cp, err
	}
	o, err := a.target.Outbox(ctx, a.store, cp)
	return o, cp, err
}
