package main

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/outbox-relay/outbox-relay/internal/relayproc"
	"github.com/outbox-relay/outbox-relay/outbox"
)

// contender is a way to turn committed rows into webhooks.
type contender interface {
	name() string
	// install creates what must exist before the first event.
	install(context.Context, *trial) error
	// insert does what the application would do in its own transaction.
	insert(context.Context, *trial, pgx.Tx, []outbox.Event) error
	// seeding is the same in SQL, and seedingSent makes rows as they are once delivered. See trial.write.
	seeding(*trial) string
	seedingSent() string
	// start runs the sender in a process of its own, which logs relayproc.Ready.
	start(*trial) (*relayproc.Process, error)
	// successes is a query that names each delivery whose success was committed since $1.
	successes() string

	// replay sends again all that was delivered, and erase removes a tenant's events.
	replay(context.Context, *trial) error
	erase(ctx context.Context, t *trial, tenant string) error
	// emptied is a query for whether no event or record of one is left.
	emptied() string
}
