package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// backlog has the sender find its work waiting: the relay's in the WAL, River's in its table.
func (t *trial) backlog(ctx context.Context) ([]figure, error) {
	if err := t.prepare(ctx); err != nil {
		return nil, err
	}
	return t.drain(ctx, t.start)
}

func (t *trial) prepare(ctx context.Context) error {
	if err := t.contender.install(ctx, t); err != nil {
		return err
	}
	return t.seed(ctx, time.Time{})
}

// parked moves the backlog from the WAL to the table of deliveries first.
func (t *trial) parked(ctx context.Context) ([]figure, error) {
	if err := t.prepare(ctx); err != nil {
		return nil, err
	}
	for _, args := range [][]string{{"endpoints", "pause", "default"}, {"run", "--drain"}, {"endpoints", "resume", "default"}} {
		if err := t.command(ctx, nil, args...); err != nil {
			return nil, err
		}
	}
	if err := t.settle(ctx); err != nil {
		return nil, err
	}
	return t.drain(ctx, t.start)
}

// firstStart has no slot yet, so the relay reads the table.
func (t *trial) firstStart(ctx context.Context) ([]figure, error) {
	if err := t.command(ctx, nil, "migrate"); err != nil {
		return nil, err
	}
	if err := t.seed(ctx, time.Time{}); err != nil {
		return nil, err
	}
	return t.drain(ctx, t.start)
}

// scheduled has the sender running when its events fall due. Its costs include their wait.
func (t *trial) scheduled(ctx context.Context) ([]figure, error) {
	if err := t.contender.install(ctx, t); err != nil {
		return nil, err
	}
	// Time enough to write them, and for the relay to park them.
	due := time.Now().Add(time.Second + time.Duration(t.events)*70*time.Microsecond).Truncate(time.Millisecond)
	if err := t.seed(ctx, due); err != nil {
		return nil, err
	}
	figures, err := t.drainFrom(ctx, t.start, &t.receiver.first)
	if err != nil {
		return nil, err
	}
	late := t.receiver.first.Sub(due)
	if late < 0 {
		return nil, fmt.Errorf("an event arrived %s before it was due", -late)
	}
	return append(figures, figure{name: "from due to the first arrival, ms", value: milliseconds(late)}), nil
}

// outage parks everything while the receiver is down, and then lets it drain.
func (t *trial) outage(ctx context.Context) ([]figure, error) {
	t.receiver.down.Store(true)
	if err := t.prepare(ctx); err != nil {
		return nil, err
	}
	began := time.Now()
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	// Counting is dear, so first wait for the last event, which an index finds.
	if _, err := poll(ctx, t.db, 10*time.Millisecond,
		"SELECT EXISTS (SELECT FROM outbox.deliveries WHERE event_id = (SELECT max(id) FROM outbox.events))"); err != nil {
		return nil, err
	}
	parked, err := poll(ctx, t.db, 10*time.Millisecond, "SELECT count(*) = $1 FROM outbox.deliveries", t.events)
	if err != nil {
		return nil, err
	}
	figures, err := t.drainFrom(ctx, func(context.Context) error {
		t.receiver.down.Store(false)
		return nil
	}, &t.receiver.first)
	return append(figures, perSecond("parked a second", t.events, parked.Sub(began))), err
}

// drain measures from the call of begin until all is delivered.
func (t *trial) drain(ctx context.Context, begin func(context.Context) error) ([]figure, error) {
	return t.drainFrom(ctx, begin, nil)
}

// drainFrom counts the rate from a time that is known by the end, if given. The rate
// leaves out the wait for the last retries, which is the schedule's and not the sender's.
func (t *trial) drainFrom(ctx context.Context, begin func(context.Context) error, from *time.Time) ([]figure, error) {
	before, err := t.usage(ctx)
	if err != nil {
		return nil, err
	}
	if err := begin(ctx); err != nil {
		return nil, err
	}
	n, ended, err := t.recorded(ctx, t.receiver.allTried)
	if err == nil && n < t.deliveries() {
		_, _, err = t.recorded(ctx, t.receiver.allAccepted)
	}
	if err != nil {
		return nil, err
	}
	figures, err := t.costs(ctx, before, t.deliveries())
	if err != nil {
		return nil, err
	}
	return append(figures, perSecond(rate, n, ended.Sub(*cmp.Or(from, &before.at)))), errors.Join(t.check(ctx), t.receiver.checkOrder())
}
