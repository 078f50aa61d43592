package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/outbox-relay/outbox-relay/signer"
)

var dialectEvents = flag.Int("dialect-events", 100_000, "events in each dialect's backlog")

var dialects = scenario{
	name:   "dialects",
	events: func() int { return *dialectEvents },
	title: func() string {
		return fmt.Sprintf("Dialects: a backlog of %d events, as each HMAC dialect signs it", *dialectEvents)
	},
	contenders: func(relay relayContender) (list []contender) {
		for _, d := range []signer.Dialect{signer.Svix, signer.GitLab, signer.Stripe, signer.GitHub, signer.Slack, signer.Shopify, signer.Standard} {
			list = append(list, relay.variant(string(d), func(_ context.Context, t *trial) error {
				t.settings = []string{"OUTBOX_ENDPOINT_DIALECT=" + string(d)}
				return t.receiver.expect(d)
			}))
		}
		return list
	},
	run: func(ctx context.Context, t *trial) ([]figure, error) {
		if err := t.load(ctx, 100, plainEvent); err != nil {
			return nil, err
		}
		figures, err := t.drain(ctx, 0.85)
		return figures[:min(len(figures), 2)], err
	},
}
