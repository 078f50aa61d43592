package admin

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

func TestConcerns(t *testing.T) {
	hourAgo, lastWeek := time.Now().Add(-time.Hour), time.Now().AddDate(0, 0, -7)
	overdue := func(state store.State) []Glance {
		return []Glance{{Endpoint{State: state}, store.Work{OldestDue: &hourAgo}}}
	}
	for name, c := range map[string]struct {
		change func(*Overview)
		want   string
	}{
		"no leader":              {func(o *Overview) { o.Leader = nil }, "fail relay"},
		"the leader waits":       {func(o *Overview) { o.Waiting = &store.Waiting{Relay: "a"} }, "fail relay"},
		"a copy":                 {func(o *Overview) { o.Waiting = &store.Waiting{} }, "fail relay"},
		"another replica waits":  {func(o *Overview) { o.Waiting = &store.Waiting{Relay: "b"} }, "warn relay"},
		"lag":                    {func(o *Overview) { o.LagBytes = new(int64(1 << 30)) }, "warn lag"},
		"the slot is nearly out": {func(o *Overview) { o.WALHeldBytes, o.SafeWALBytes = new(int64(90)), new(int64(10)) }, "warn slot"},
		"a recent heal":          {func(o *Overview) { o.PossibleGaps = []store.Heal{{StartedAt: hourAgo}} }, "warn gap"},
		"an old heal":            {func(o *Overview) { o.PossibleGaps = []store.Heal{{StartedAt: lastWeek}} }, ""},
		"an endpoint is behind":  {func(o *Overview) { o.Attention = overdue(store.Active) }, "warn endpoints"},
		"a paused one collects":  {func(o *Overview) { o.Attention = overdue(store.Paused) }, ""},
		"many failures":          {func(o *Overview) { o.Recent = store.Activity{Attempts: 100, Failures: 10} }, "warn failures"},
		"one failure of two":     {func(o *Overview) { o.Recent = store.Activity{Attempts: 2, Failures: 1} }, ""},
	} {
		o := Overview{Status: store.Status{Leader: &store.Leader{Name: "a"}}}
		c.change(&o)
		got := ""
		for _, f := range o.Concerns() {
			got += string(f.Level) + " " + f.Check
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestQuantilesLieWithinTheirBuckets(t *testing.T) {
	a := store.Activity{Attempts: 100}
	a.Latency[4], a.Latency[len(a.Latency)-1] = 90, 10 // 10 to 20 ms, and over 50 s
	assert.InDelta(t, 15, a.Quantile(.45), 0.01)
	assert.InDelta(t, 50_000, a.Quantile(.95), 0.01)
	assert.Zero(t, store.Activity{}.Quantile(.5))
}
