package admin

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Overview answers "is it healthy?".
type Overview struct {
	// Status has counts that stop at CountedAlone.
	store.Status
	// Attention has the endpoints that most need it.
	Attention []Glance
	// Recent sums up the last few minutes.
	Recent store.Activity
}

const (
	mostAttention = 10
	recentMinutes = 5
	// overdueEvery is short beside late. The search is the one part that grows with the number of endpoints that have work.
	overdueEvery = 20 * time.Second
	// These make a concern. docs/console.md lists them.
	muchLag          = 256 << 20
	fewFailures      = 10
	failuresOneIn    = 10
	healIsRecentTill = 24 * time.Hour
)

// Overview takes about the same time however much work and history there is. It may be one that was read up to maxAge ago.
func (a *Admin) Overview(ctx context.Context, maxAge time.Duration) (Overview, error) {
	return a.overview.get(ctx, maxAge, a.readOverview)
}

func (a *Admin) readOverview(ctx context.Context) (o Overview, err error) {
	o.Status, err = a.status(ctx, func(ctx context.Context) (store.Status, error) { return a.store.RoughStatus(ctx, CountedAlone) })
	if err != nil {
		return o, err
	}
	overdue, err := a.overdue.get(ctx, overdueEvery, func(ctx context.Context) ([]string, error) { return a.store.Overdue(ctx, late, mostAttention) })
	if err != nil {
		return o, err
	}
	rows, err := a.store.NeedingAttention(ctx, overdue, late, mostAttention)
	if err != nil {
		return o, err
	}
	if o.Attention, err = a.glances(ctx, rows); err != nil {
		return o, err
	}
	minutes, err := a.Activity(ctx, recentMinutes, time.Minute)
	for _, minute := range minutes {
		o.Recent.Add(minute)
	}
	return o, err
}

// Activity sums up the attempts of the latest n periods, each of whole minutes, oldest first.
func (a *Admin) Activity(ctx context.Context, n int, period time.Duration) ([]store.Activity, error) {
	return a.store.Activity(ctx, n, period)
}

// Concerns lists what is wrong, the worst first. Fail means that nothing is being delivered.
func (o Overview) Concerns() (found []Finding) {
	add := func(when bool, level Level, check, format string, args ...any) {
		if when {
			found = append(found, Finding{check, level, fmt.Sprintf(format, args...)})
		}
	}
	if o.Waiting != nil {
		// Another replica may wait while the leader delivers.
		other := o.Leader != nil && o.Waiting.Relay != "" && o.Waiting.Relay != o.Leader.Name
		add(!other, Fail, "relay", "The relay is waiting: %s", o.Waiting.Reason)
		add(other, Warn, "relay", "Relay %s reported that it waits: %s", o.Waiting.Relay, o.Waiting.Reason)
	}
	add(o.Leader == nil && o.Waiting == nil, Fail, "relay", "No relay leads, so events wait in the WAL. If this lasts, run `outbox-relay doctor`.")
	add(o.Healing, Warn, "heal", "The table is being scanned for events that were not sent.")
	if lag := o.LagBytes; lag != nil {
		add(*lag > muchLag, Warn, "lag", "The relay is %s of WAL behind.", humanize.IBytes(uint64(*lag)))
	}
	if held, safe := o.WALHeldBytes, o.SafeWALBytes; held != nil && safe != nil {
		add(*safe < *held/4, Warn, "slot", "The slot will be lost after another %s of WAL.", humanize.IBytes(uint64(max(*safe, 0))))
	}
	if len(o.PossibleGaps) > 0 {
		heal := o.PossibleGaps[0]
		add(time.Since(heal.StartedAt) < healIsRecentTill, Warn, "gap", "Rows that were deleted before the heal of %s may not have been sent: %s", moment(heal.StartedAt), heal.Reason)
	}
	endpoints := func(n int64, one, many string) string {
		return english.Plural(int(n), "endpoint "+one, "endpoints "+many)
	}
	add(o.Endpoints.WithProblem > 0, Warn, "endpoints", "%s be sent to.", endpoints(o.Endpoints.WithProblem, "can't", "can't"))
	add(o.Endpoints.Failing > 0, Warn, "endpoints", "%s failing.", endpoints(o.Endpoints.Failing, "is", "are"))
	add(slices.ContainsFunc(o.Attention, Glance.Behind), Warn, "endpoints", "Some deliveries have been due for over %.0f minutes.", late.Minutes())
	add(o.Recent.Failures >= fewFailures && o.Recent.Failures*failuresOneIn >= o.Recent.Attempts, Warn, "failures",
		"%d%% of the attempts in the last %d minutes failed.", 100*o.Recent.Failures/max(o.Recent.Attempts, 1), recentMinutes)
	add(o.Dead > 0, Warn, "dead", "Dead deliveries wait to be replayed or discarded.")
	return found
}
