package main

import (
	"context"
	"errors"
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

// drain measures from begin until all is delivered. The rate leaves out the
// wait for the last retries, which is the schedule's and not the sender's.
func (t *trial) drain(ctx context.Context, begin func(context.Context) error) ([]figure, error) {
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
	return append(figures, perSecond(rate, n, ended.Sub(before.at))), errors.Join(t.check(ctx), t.receiver.checkOrder())
}
