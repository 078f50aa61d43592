package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"
)

const (
	probesUp   = "serving probes and metrics"
	scrapeTime = "the slowest of three scrapes, ms"
)

// scrape asks the running relay for its metrics each second, until it is stopped.
func (t *trial) scrape(ctx context.Context) error {
	v, err := t.visit(ctx, probesUp)
	if err == nil {
		t.stopScraping = t.every(time.Second, func() error { return v.get(ctx, "/metrics") })
	}
	return err
}

// timeScrapes starts with the relay's first, which finds no earlier reading to use.
func (t *trial) timeScrapes(ctx context.Context) ([]figure, error) {
	v, err := t.visit(ctx, probesUp)
	if err != nil {
		return nil, err
	}
	var slowest time.Duration
	for range 3 {
		began := time.Now()
		if err := v.get(ctx, "/metrics"); err != nil {
			return nil, err
		}
		slowest = max(slowest, time.Since(began))
	}
	return []figure{{name: scrapeTime, value: milliseconds(slowest)}}, nil
}

// traced drains a backlog with a span for every attempt. The collector only counts them.
func (t *trial) traced(ctx context.Context) ([]figure, error) {
	var spans atomic.Int64
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		spans.Add(int64(bytes.Count(body, []byte("outbox.event.id"))))
	}))
	defer collector.Close()
	t.settings = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL}
	figures, err := t.backlog(ctx)
	// A stop exports the last ones.
	if err := errors.Join(err, t.stop(ctx)); err != nil {
		return nil, err
	}
	if spans.Load() == 0 {
		return nil, errors.New("the collector got no span")
	}
	return append(figures, figure{name: "spans that reached the collector, %", value: 100 * float64(spans.Load()) / float64(t.events), more: true}), nil
}
