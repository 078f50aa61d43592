package main

import (
	"context"
	"errors"
	"time"
)

// withHistory leaves the workload's events delivered so long ago, and the contender ready to start.
func (t *trial) withHistory(ctx context.Context, age time.Duration) error {
	if isRiver(t.contender) {
		return errors.Join(t.contender.install(ctx, t), t.seedSent(ctx, age))
	}
	if err := t.command(ctx, nil, "migrate"); err != nil {
		return err
	}
	if err := t.seedSent(ctx, age); err != nil {
		return err
	}
	return t.adoptHistory(ctx)
}

// adoptHistory makes the relay's slot, and has it neither send nor remove the rows that are there.
func (t *trial) adoptHistory(ctx context.Context) error {
	defer func(settings []string) { t.settings = settings }(t.settings)
	t.settings = append(t.settings, "OUTBOX_START=now", "OUTBOX_RETENTION=forever")
	return t.command(ctx, nil, "run", "--drain")
}

// replay runs beside the sender. Its costs include the command's.
func (t *trial) replay(ctx context.Context) ([]figure, error) {
	if err := t.withHistory(ctx, time.Hour); err != nil {
		return nil, err
	}
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	figures, err := t.drain(ctx, func(ctx context.Context) error { return t.contender.replay(ctx, t) })
	return t.withCommandPeak(figures), err
}

func (t *trial) erase(ctx context.Context) ([]figure, error) {
	if err := t.withHistory(ctx, time.Hour); err != nil {
		return nil, err
	}
	figures, err := t.removal(ctx, func(ctx context.Context) error { return t.contender.erase(ctx, t, "tenant-0") })
	return t.withCommandPeak(figures), err
}

// retention finds all its events past the default age, which is a week for the relay and a day for River.
func (t *trial) retention(ctx context.Context) ([]figure, error) {
	if err := t.withHistory(ctx, 8*24*time.Hour); err != nil {
		return nil, err
	}
	return t.removal(ctx, t.start)
}

// removal measures from the call of begin until no event is left.
func (t *trial) removal(ctx context.Context, begin func(context.Context) error) ([]figure, error) {
	before, err := t.usage(ctx)
	if err != nil {
		return nil, err
	}
	if err := begin(ctx); err != nil {
		return nil, err
	}
	ended, err := poll(ctx, t.db, 10*time.Millisecond, t.contender.emptied())
	if err != nil {
		return nil, err
	}
	figures, err := t.costs(ctx, before, t.events)
	return append(figures, perSecond(rate, t.events, ended.Sub(before.at))), err
}

// withCommandPeak adds the last command's memory, so that the report has the higher of it and the sender's.
func (t *trial) withCommandPeak(figures []figure) []figure {
	if t.commandPeak == 0 {
		return figures
	}
	return append(figures, figure{name: memory, value: t.commandPeak})
}
