package main

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

// steady measures latency beside a running sender. The first sixth of the events warm it up.
func (t *trial) steady(ctx context.Context) ([]figure, error) {
	if err := t.contender.install(ctx, t); err != nil {
		return nil, err
	}
	return t.latency(ctx, t.events/6)
}

// latency counts from sending COMMIT, so it includes the commit's own flush:
// a webhook can arrive before the answer does.
func (t *trial) latency(ctx context.Context, skip int) ([]figure, error) {
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	commits, err := t.pace(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.check(ctx); err != nil {
		return nil, err
	}
	var times []time.Duration
	for n := skip * t.fanOut; n < t.deliveries(); n++ {
		times = append(times, t.receiver.arrivals[n].Sub(commits[n/t.fanOut/t.perTransaction]))
	}
	return []figure{
		{name: p50, value: percentile(times, 0.50)},
		{name: p99, value: percentile(times, 0.99)},
		perSecond(written, t.events, commits[len(commits)-1].Sub(commits[0])+t.timeFor(t.perTransaction)),
	}, nil
}

// timeFor is how long so many events take at the steady rate.
func (w workload) timeFor(events int) time.Duration {
	return time.Duration(events) * time.Second / time.Duration(w.rate)
}

// pace commits on a fixed timetable, so that a slow commit does not put off
// the next. It returns when each COMMIT was sent.
func (t *trial) pace(ctx context.Context) ([]time.Time, error) {
	commits := make([]time.Time, (t.events+t.perTransaction-1)/t.perTransaction)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	began := time.Now()
	for n := 0; n < t.events && ctx.Err() == nil; n += t.perTransaction {
		time.Sleep(time.Until(began.Add(t.timeFor(n))))
		group.Go(func() error {
			return pgx.BeginFunc(ctx, t.db, func(tx pgx.Tx) error {
				err := t.contender.insert(ctx, t, tx, t.batch(n))
				commits[n/t.perTransaction] = time.Now()
				return err
			})
		})
	}
	return commits, group.Wait()
}

// percentile returns the nearest rank, in milliseconds. It sorts its argument.
func percentile(times []time.Duration, fraction float64) float64 {
	slices.Sort(times)
	return milliseconds(times[int(math.Ceil(fraction*float64(len(times))))-1])
}
