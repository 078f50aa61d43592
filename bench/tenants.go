package main

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strconv"
)

var tenantCount = flag.Int("tenants", 5000, "tenants, each with two endpoints")

var tenants = scenario{
	name:   "tenants",
	events: func() int { return *backlogEvents / 2 * 2 },
	title: func() string {
		return fmt.Sprintf("Tenants: a backlog of %d deliveries, spread evenly over %d tenants with two endpoints each", *backlogEvents, *tenantCount)
	},
	contenders: func(relay relayContender) []contender {
		many := relay.variant(strconv.Itoa(2**tenantCount)+" endpoints", func(ctx context.Context, t *trial) error {
			var endpoints []storedEndpoint
			for i := range 2 * *tenantCount {
				endpoints = append(endpoints, storedEndpoint{Name: "e" + strconv.Itoa(i), URL: fmt.Sprint(t.receiver.url, "/", i%2), Tenant: tenantOf(i / 2)})
			}
			t.settings, t.memoryLimit = slices.Clone(withoutDefault), 128
			return relay.store(ctx, t, endpoints)
		})
		return []contender{many, relay.variant("one endpoint", nil)}
	},
	run: func(ctx context.Context, t *trial) ([]figure, error) {
		events, nth := t.events, plainEvent
		if len(t.settings) > 0 {
			events, nth = t.events/2, func(n int) event {
				e := plainEvent(2 * n)
				e.tenant = tenantOf(n % *tenantCount)
				return e
			}
		}
		if err := t.loadRange(ctx, 0, events, 100, nth); err != nil {
			return nil, err
		}
		return t.drain(ctx, 0.5)
	},
}

func tenantOf(n int) string { return "tenant-" + strconv.Itoa(n) }
