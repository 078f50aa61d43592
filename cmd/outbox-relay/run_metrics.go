package main

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/outbox-relay/outbox-relay/config"
	"github.com/outbox-relay/outbox-relay/relay"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

func metricsHandler(cfg *config.Config, m *relay.Monitor) http.Handler {
	info := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "outbox_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version()},
	})
	info.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	prometheus.WrapRegistererWith(prometheus.Labels{"outbox": outboxName(cfg)}, registry).MustRegister(info, m)
	// A compressor takes a megabyte, to shrink a few pages.
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true, MaxRequestsInFlight: 16})
}

// outboxName is common to the replicas of one outbox, so that another outbox's
// leader in the same Prometheus job can't hide that they have none.
func outboxName(cfg *config.Config) string {
	var database string
	if pool, err := store.ParseURL(cfg.DatabaseURL, ""); err == nil {
		database = cmp.Or(pool.ConnConfig.Database, pool.ConnConfig.User)
	}
	return strings.ToValidUTF8(database, "?") + "/" + cfg.Schema
}
