package main

import (
	"context"
	"flag"
	"fmt"
	"time"
)

var backlogEvents = flag.Int("backlog-events", 200_000, "events in the backlog")

var backlog = scenario{
	name:       "backlog",
	contenders: besideRiver,
	events:     func() int { return *backlogEvents },
	title: func() string {
		return fmt.Sprintf("Backlog: %d events, 100 a transaction, from process start to the last success committed", *backlogEvents)
	},
	run: func(ctx context.Context, t *trial) ([]figure, error) {
		if err := t.load(ctx, 100, plainEvent); err != nil {
			return nil, err
		}
		return t.drain(ctx, 2.5)
	},
}

// drain starts the sender and measures it until all is delivered. times is the
// target for the rate, as a multiple of the rival's, or 0 for none.
func (t *trial) drain(ctx context.Context, times float64) ([]figure, error) {
	before, err := t.usage(ctx)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	ended, err := t.delivered(ctx)
	if err != nil {
		return nil, err
	}
	after, err := t.usage(ctx)
	if err != nil {
		return nil, err
	}
	memory, err := t.peakMemory("peak memory")
	n := float64(t.events)
	return []figure{
		{name: "deliveries a second", value: n / ended.Sub(began).Seconds(), more: true, times: times},
		{name: "sender CPU a delivery, µs", value: float64(after.senderCPU.Microseconds()) / n},
		{name: "Postgres CPU a delivery, µs", value: float64((after.postgresCPU - before.postgresCPU).Microseconds()) / n},
		{name: "WAL a delivery, bytes", value: float64(after.walBytes-before.walBytes) / n},
		memory,
	}, err
}
