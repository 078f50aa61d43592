package main

import (
	"context"
	"flag"
	"fmt"
)

var (
	parkedSmall = parkedDrain("parked-small", flag.Int("parked-small-events", 100_000, "deliveries in the small parked backlog"), false)
	parkedLarge = parkedDrain("parked-large", flag.Int("parked-large-events", 1_000_000, "deliveries in the large parked backlog"), true)
)

func parkedDrain(name string, events *int, once bool) scenario {
	return scenario{
		name:   name,
		events: func() int { return *events },
		title: func() string {
			return fmt.Sprintf("Parked backlog: %d deliveries that wait in a table, as River's jobs do", *events)
		},
		contenders: besideRiver,
		once:       once,
		run: func(ctx context.Context, t *trial) ([]figure, error) {
			if err := t.load(ctx, 100, plainEvent); err != nil {
				return nil, err
			}
			if relay, ok := t.contender.(relayContender); ok {
				if err := relay.parkAll(ctx, t); err != nil {
					return nil, err
				}
			}
			return t.drain(ctx, 2)
		},
	}
}

// parkAll moves the backlog from the WAL to the table of deliveries.
func (c relayContender) parkAll(ctx context.Context, t *trial) error {
	for _, args := range [][]string{{"endpoints", "pause", "default"}, {"run", "--drain"}, {"endpoints", "resume", "default"}} {
		if err := c.command(ctx, t, nil, args...); err != nil {
			return err
		}
	}
	// As for River's table.
	_, err := t.db.Exec(ctx, "VACUUM ANALYZE outbox.deliveries, outbox.parcels")
	return err
}
