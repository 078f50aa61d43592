package main

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	answerTime = "slowest, ms"
	healTime   = "from process start to healed, s"
)

// history holds all that needs a large database, which is dear to make: 50 attempts for each event of the backlog.
func (t *trial) history(ctx context.Context) (figures []figure, err error) {
	if err := t.addEndpoints(ctx); err != nil {
		return nil, err
	}
	if err := t.seedHistory(ctx, 50*t.events); err != nil {
		return nil, err
	}
	if err := t.adoptHistory(ctx); err != nil {
		return nil, err
	}
	for _, step := range []measure{(*trial).anotherBacklog, (*trial).browse, (*trial).timeScrapes, (*trial).timeCommands, (*trial).heal} {
		more, err := step(t, ctx)
		if err != nil {
			return nil, err
		}
		peak, err := peakMemory(t.sender.Pid())
		if err != nil {
			return nil, err
		}
		figures = append(append(figures, more...), peak)
	}
	return figures, nil
}

func (t *trial) anotherBacklog(ctx context.Context) ([]figure, error) {
	if err := t.again(ctx, t.events); err != nil {
		return nil, err
	}
	return t.drain(ctx, t.start)
}

// again stops the sender, and commits so many more events, numbered from 0.
func (t *trial) again(ctx context.Context, events int) error {
	if err := t.stop(ctx); err != nil {
		return err
	}
	t.events, t.since = events, time.Now()
	t.receiver.expect(events)
	if err := t.write(ctx, t.contender.seeding(t), time.Time{}); err != nil {
		return err
	}
	// This flushes them. So few need no vacuum, which would be slow here.
	return t.exec(ctx, "SELECT pg_switch_wal()")
}

// heal drops the slot while some events are unsent.
func (t *trial) heal(ctx context.Context) ([]figure, error) {
	if err := t.again(ctx, min(t.events, 1000)); err != nil {
		return nil, err
	}
	if err := dropSlots(ctx, t.db); err != nil {
		return nil, err
	}
	began := time.Now()
	// The relay is ready only once the heal is committed.
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	return []figure{{name: healTime, value: time.Since(began).Seconds()}}, t.check(ctx)
}

// timeCommands times each from process start to exit.
func (t *trial) timeCommands(ctx context.Context) ([]figure, error) {
	f, err := t.slowest("commands", []string{
		"status", "events show " + busyEvent, "events list", "events list --tenant tenant-7", "events list --key order-7",
		"events list --type unused", "events list --since 3d", "deliveries list", "deliveries list --dead",
		"endpoints list", "endpoints show e0",
	}, func(command string) error { return t.command(ctx, nil, strings.Fields(command)...) })
	return []figure{f}, err
}

// slowest asks for each thing three times, and names the one whose median is highest.
func (t *trial) slowest(group string, things []string, ask func(string) error) (figure, error) {
	worst := figure{name: fmt.Sprintf("%d %s: the %s", len(things), group, answerTime)}
	for _, thing := range things {
		var times []time.Duration
		for range 3 {
			began := time.Now()
			if err := ask(thing); err != nil {
				return worst, err
			}
			times = append(times, time.Since(began).Round(100*time.Microsecond))
		}
		_, _ = fmt.Fprintf(t.progress, "#   %s: %v\n", thing, times)
		if median := percentile(times, 0.5); median > worst.value {
			worst.value, worst.note = median, strings.Replace(thing, busyEvent, "ID", 1)
		}
	}
	return worst, nil
}
