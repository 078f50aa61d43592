package relay

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Describe sends nothing, since which gauges there are depends on who leads.
func (m *Monitor) Describe(chan<- *prometheus.Desc) {}

// Collect works out each gauge when it is asked for, so that none can outlive
// what it describes, and a relay that nobody scrapes does no work for them.
func (m *Monitor) Collect(ch chan<- prometheus.Metric) {
	for _, c := range m.counters.all {
		c.Collect(ch)
	}
	out := gauges(ch)
	c := m.leading()
	var r *reading
	if c != nil {
		r = c.read()
	}
	leads := c != nil && c == m.leading() // reading takes time
	ready, _ := m.Ready()
	out.flag("outbox_ready", "1 if /readyz passes.", ready)
	out.flag("outbox_leader", "1 if this relay leads.", leads)
	if !leads {
		return
	}
	out.set("outbox_lag_seconds", "How long the oldest part of the WAL that is not yet durable has waited.", c.lag(r).Seconds())
	out.flag("outbox_backlog_up", "1 if the leader could read the slot and the backlog. Otherwise their gauges are left out.", r != nil)
	if r != nil {
		out.set("outbox_requests_in_flight", "Requests that await an answer.", float64(r.inFlight))
		out.slot(r.Census)
		out.backlog(r)
	}
}

// leading returns the census of the current term, or nil. A leader that is cut off may have been replaced.
func (m *Monitor) leading() *census {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.heardAt) > lease {
		return nil
	}
	return m.census
}

type gauges chan<- prometheus.Metric

func (g gauges) slot(c store.Census) {
	optional := func(name, help string, value *int64) {
		if value != nil {
			g.set(name, help, float64(*value))
		}
	}
	optional("outbox_lag_bytes", "WAL that the slot has yet to pass.", c.LagBytes)
	optional("outbox_wal_held_bytes", "WAL that the slot keeps on disk.", c.WALHeldBytes)
	optional("outbox_wal_safe_bytes", "WAL that may yet be written before the slot is lost. Left out if there is no limit.", c.SafeWALBytes)
	optional("outbox_last_heal_timestamp_seconds", "When the latest heal began. Left out if there was none.", c.LastHealUnix)
	g.flag("outbox_healing", "1 during a table scan.", c.Healing)
	g <- prometheus.MustNewConstMetric(prometheus.NewDesc("outbox_heals_total", "Heals of this outbox, by any relay.", nil, nil),
		prometheus.CounterValue, float64(c.Heals))
}

func (g gauges) backlog(r *reading) {
	for k, kind := range kinds {
		for _, state := range store.Conditions {
			group := r.Groups[store.Group{Stored: k == kindOf(true), Condition: state}]
			labels := prometheus.Labels{"kind": kind, "state": state}
			g.with(labels, "outbox_endpoints", "Endpoints.", float64(group.Endpoints))
			g.with(labels, "outbox_oldest_due_seconds", "How long the oldest due delivery has been due; 0 if none is.", group.Overdue.Seconds())
		}
	}
	if r.countedAt.IsZero() {
		return
	}
	g.set("outbox_backlog_age_seconds", "How long ago the pending and dead deliveries were counted.", time.Since(r.countedAt).Seconds())
	for k, n := range [len(kinds)]store.ByState{r.counts.Default, r.counts.Stored} {
		labels := prometheus.Labels{"kind": kinds[k]}
		g.with(labels, "outbox_pending_deliveries", "Deliveries that wait in Postgres.", float64(n.Pending))
		g.with(labels, "outbox_dead_deliveries", "Deliveries that wait for a replay or a discard.", float64(n.Dead))
	}
}

func (g gauges) with(labels prometheus.Labels, name, help string, value float64) {
	g <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
}

func (g gauges) set(name, help string, value float64) { g.with(nil, name, help, value) }

func (g gauges) flag(name, help string, on bool) {
	value := 0.0
	if on {
		value = 1
	}
	g.set(name, help, value)
}
