package main

import (
	"context"
	"flag"
	"fmt"
)

var transactionEvents = flag.Int("transaction-events", 1_000_000, "events in the one huge transaction")

var hugeTransaction = scenario{
	name:       "transaction",
	contenders: alone,
	once:       true,
	events:     func() int { return *transactionEvents },
	title:      func() string { return fmt.Sprintf("One transaction of %d events", *transactionEvents) },
	run: func(ctx context.Context, t *trial) ([]figure, error) {
		if err := t.load(ctx, t.events, plainEvent); err != nil {
			return nil, err
		}
		return t.drain(ctx, 0)
	},
}
