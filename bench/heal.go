package main

import (
	"context"
	"flag"
	"fmt"
	"time"
)

var (
	healRows   = flag.Int("heal-rows", 5_000_000, "delivered events that are still in the table at the heal")
	healMissed = flag.Int("heal-missed", 1000, "events that the lost slot takes with it")
)

var heal = scenario{
	name:       "heal",
	contenders: alone,
	once:       true,
	events:     func() int { return *healRows + *healMissed },
	title: func() string {
		return fmt.Sprintf("Heal: the slot is dropped with %d events unsent, in a table of %d that were sent", *healMissed, *healRows)
	},
	run: runHeal,
}

func runHeal(ctx context.Context, t *trial) ([]figure, error) {
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	if err := t.loadRange(ctx, 0, *healRows, 100, plainEvent); err != nil {
		return nil, err
	}
	if _, err := poll(ctx, t.db, time.Second, "SELECT count(*) >= $1 FROM outbox.attempts", *healRows); err != nil {
		return nil, err
	}
	if err := t.stop(ctx); err != nil {
		return nil, err
	}
	if err := t.loadRange(ctx, *healRows, t.events, 1, plainEvent); err != nil {
		return nil, err
	}
	if _, err := t.db.Exec(ctx, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots"); err != nil {
		return nil, err
	}

	began := time.Now()
	// The relay is ready only once the heal is committed.
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	took := time.Since(began)
	if _, err := t.delivered(ctx); err != nil {
		return nil, err
	}
	memory, err := t.peakMemory("peak memory")
	return []figure{{name: "from process start to healed, s", value: took.Seconds(), under: 60}, memory}, err
}
