package main

import (
	"context"
	"flag"
	"fmt"
	"strconv"
	"time"
)

var parkedEvents = flag.Int("parked-events", 1_000_000, "deliveries parked during the outage, each with its own key")

var parked = scenario{
	name:       "parked",
	contenders: alone,
	once:       true,
	events:     func() int { return *parkedEvents },
	title: func() string {
		return fmt.Sprintf("Outage: %d deliveries over as many keys, parked, then drained after a restart", *parkedEvents)
	},
	run: func(ctx context.Context, t *trial) ([]figure, error) {
		parking, err := park(ctx, t)
		if err != nil {
			return nil, err
		}
		if err := t.stop(ctx); err != nil {
			return nil, err
		}
		draining, err := drainParked(ctx, t)
		return append(parking, draining...), err
	},
}

func park(ctx context.Context, t *trial) ([]figure, error) {
	t.receiver.down.Store(true)
	if err := t.load(ctx, 100, func(n int) event {
		e := plainEvent(n)
		e.key = "order-" + strconv.Itoa(n)
		return e
	}); err != nil {
		return nil, err
	}
	began := time.Now()
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	// Counting is dear, so first wait for the last event, which an index finds.
	if _, err := poll(ctx, t.db, 50*time.Millisecond,
		"SELECT EXISTS (SELECT FROM outbox.deliveries WHERE event_id = (SELECT max(id) FROM outbox.events))"); err != nil {
		return nil, err
	}
	ended, err := poll(ctx, t.db, 50*time.Millisecond,
		"SELECT count(*) = $1 FROM outbox.deliveries WHERE state = 'pending'", t.events)
	if err != nil {
		return nil, err
	}
	memory, err := t.peakMemory("peak memory while parking")
	return []figure{{name: "parked a second", value: float64(t.events) / ended.Sub(began).Seconds(), more: true}, memory}, err
}

func drainParked(ctx context.Context, t *trial) ([]figure, error) {
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	back := time.Now()
	t.receiver.down.Store(false)
	ended, err := t.delivered(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := poll(ctx, t.db, 50*time.Millisecond, "SELECT NOT EXISTS (SELECT FROM outbox.deliveries)"); err != nil {
		return nil, err
	}
	memory, err := t.peakMemory("peak memory while draining")
	return []figure{
		{name: "wait for the first delivery, s", value: t.receiver.first.Sub(back).Seconds()},
		{name: "deliveries a second after that", value: float64(t.events) / ended.Sub(t.receiver.first).Seconds(), more: true},
		memory,
	}, err
}
