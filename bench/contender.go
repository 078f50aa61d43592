package main

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// contender is a way to turn committed rows into webhooks.
type contender interface {
	name() string
	// install creates what must exist before the first event.
	install(context.Context, *trial) error
	// table is where insert writes.
	table() string
	// insert does what the application would do in its own transaction.
	insert(context.Context, pgx.Tx, []event) error
	// start runs the sender in a process of its own, which logs relayproc.Ready.
	start(*trial) (*relayproc.Process, error)
	// successes is a query for the event id of each success that is committed.
	successes() string
}
