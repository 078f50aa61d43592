package relay

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/relay/send"
)

// kinds stand in for the names of endpoints, of which there may be thousands.
// The default one is the operator's own concern, and a stored one a customer's.
var kinds = [...]string{"default", "stored"}

func kindOf(stored bool) int {
	if stored {
		return 1
	}
	return 0
}

var outcomes = [...]string{"no_answer", "success", "redirect", "client_error", "server_error"}

func outcomeOf(status int) int { return min(max(status/100-1, 0), len(outcomes)-1) }

// counters last as long as the process. Each series is looked up once, so that
// a delivery costs a few atomic additions.
type counters struct {
	all []prometheus.Collector

	events, unrouted, terms prometheus.Counter
	byKind                  [len(kinds)]struct {
		attempts          [len(outcomes)]prometheus.Counter
		duration, latency prometheus.Observer
	}
}

func newCounters() *counters {
	c := &counters{}
	counter := func(name, help string) prometheus.Counter {
		counter := prometheus.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
		c.all = append(c.all, counter)
		return counter
	}
	c.events = counter("outbox_events_total", "Events read and made durable.")
	c.unrouted = counter("outbox_unrouted_events_total", "Events that matched no endpoint.")
	c.terms = counter("outbox_leader_terms_total", "Times that this relay has begun to lead.")

	attempts := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "outbox_attempts_total", Help: "Requests made, by outcome.",
	}, []string{"kind", "outcome"})
	duration := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "outbox_attempt_duration_seconds", Help: "How long requests took.",
		Buckets: []float64{.001, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15, 60},
	}, []string{"kind"})
	latency := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "outbox_delivery_latency_seconds", Help: "From an event's commit, or its deliver_at, to its acceptance.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15, 60, 300, 1800, 7200, 86400},
	}, []string{"kind"})
	c.all = append(c.all, attempts, duration, latency)
	for k, kind := range kinds {
		series := &c.byKind[k]
		series.duration, series.latency = duration.WithLabelValues(kind), latency.WithLabelValues(kind)
		for o, outcome := range outcomes {
			series.attempts[o] = attempts.WithLabelValues(kind, outcome)
		}
	}
	return c
}

func (c *counters) attempted(d *delivery, r *send.Result) {
	series := &c.byKind[kindOf(d.to.Stored)]
	series.attempts[outcomeOf(r.Status)].Inc()
	series.duration.Observe(r.Duration.Seconds())
	if since := sendableSince(d.Event); r.OK() && !since.IsZero() {
		// The two clocks may differ.
		series.latency.Observe(max(r.StartedAt.Sub(since).Seconds()+r.Duration.Seconds(), 0))
	}
}

// sendableSince is zero for a row of an adopted table that has no time at all.
func sendableSince(e *event.Event) time.Time {
	since := e.CreatedAt
	if e.CommittedMicros != 0 {
		since = time.UnixMicro(e.CommittedMicros)
	}
	if e.DeliverAt.After(since) {
		return e.DeliverAt
	}
	return since
}

func (c *counters) committed(entries []*entry) {
	var events, unrouted float64
	for _, en := range entries {
		// The others are parked rows that pass through the ring to join their key's order.
		if !en.Scanned() || en.Writer != 0 {
			events++
		}
		if en.unrouted {
			unrouted++
		}
	}
	c.events.Add(events)
	c.unrouted.Add(unrouted)
}
