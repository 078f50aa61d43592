package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

var (
	latencyRate   = flag.Int("latency-rate", 1000, "events a second in the latency scenario")
	latencyEvents = flag.Int("latency-events", 15_000, "events whose latency is measured")
	latencyWarmUp = flag.Int("latency-warm-up", 3000, "events sent before those")
)

var latency = scenario{
	name:       "latency",
	contenders: besideRiver,
	events:     func() int { return *latencyWarmUp + *latencyEvents },
	title: func() string {
		return fmt.Sprintf("Latency: %d events at %d a second, one a transaction, from sending COMMIT to arrival",
			*latencyEvents, *latencyRate)
	},
	run: runLatency,
}

// commit is when the application sent COMMIT, and when it had the answer.
// Latency counts from the first, so it includes the commit's own flush: a
// webhook can arrive before the answer does.
type commit struct{ sent, answered time.Time }

func runLatency(ctx context.Context, t *trial) ([]figure, error) {
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	commits, err := t.pace(ctx, *latencyRate, plainEvent)
	if err != nil {
		return nil, err
	}
	if _, err := t.delivered(ctx); err != nil {
		return nil, err
	}
	var arrival, own []time.Duration
	for n := *latencyWarmUp; n < t.events; n++ {
		arrival = append(arrival, t.receiver.arrivals[n].Sub(commits[n].sent))
		own = append(own, commits[n].answered.Sub(commits[n].sent))
	}
	writing := commits[t.events-1].answered.Sub(commits[*latencyWarmUp].sent)
	memory, err := t.peakMemory("peak memory")
	return []figure{
		{name: "commit to arrival p50, ms", value: percentile(arrival, 0.50), times: 2.5},
		{name: "commit to arrival p99, ms", value: percentile(arrival, 0.99), times: 2.5},
		{name: "the COMMIT itself p50, ms", value: percentile(own, 0.50)},
		{name: "the COMMIT itself p99, ms", value: percentile(own, 0.99)},
		{name: "events written a second", value: float64(*latencyEvents) / writing.Seconds(), more: true},
		memory,
	}, err
}

// pace commits each event on a fixed timetable, so that a slow commit does not
// put off the next.
func (t *trial) pace(ctx context.Context, perSecond int, nth func(int) event) ([]commit, error) {
	commits := make([]commit, t.events)
	group, writing := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	began := time.Now()
	for n := 0; n < t.events && writing.Err() == nil; n++ {
		time.Sleep(time.Until(began.Add(time.Duration(n) * time.Second / time.Duration(perSecond))))
		group.Go(func() error {
			err := pgx.BeginFunc(writing, t.db, func(tx pgx.Tx) error {
				err := t.contender.insert(writing, tx, []event{nth(n)})
				commits[n].sent = time.Now()
				return err
			})
			commits[n].answered = time.Now()
			return err
		})
	}
	return commits, group.Wait()
}

// percentile returns the nearest rank, in milliseconds. It sorts its argument.
func percentile(times []time.Duration, fraction float64) float64 {
	slices.Sort(times)
	return times[int(math.Ceil(fraction*float64(len(times))))-1].Seconds() * 1000
}
