package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"
)

var (
	// Long enough for the first requests to time out, twice.
	isolationEvents = flag.Int("isolation-events", 35_000, "events for the healthy endpoint, at 1,000 a second")
	hungEndpoints   = flag.Int("hung-endpoints", 500, "endpoints that never answer")
)

var isolation = scenario{
	name:   "isolation",
	events: func() int { return *isolationEvents },
	title: func() string {
		return "Isolation: 1,000 events a second, each for a healthy, a hung and a failing endpoint"
	},
	contenders: alone,
	once:       true,
	run: func(ctx context.Context, t *trial) ([]figure, error) {
		return besideBadEndpoints(ctx, t, 100, plainEvent, func(url string) []storedEndpoint {
			return []storedEndpoint{{Name: "hung", URL: url + "/hang"}, {Name: "failing", URL: url + "/fail"}}
		})
	},
}

var manyHung = scenario{
	name:   "hung",
	events: func() int { return *isolationEvents },
	title: func() string {
		return fmt.Sprintf("Isolation: 1,000 events a second, each for a healthy endpoint and one of %d hung ones", *hungEndpoints)
	},
	contenders: alone,
	once:       true,
	run: func(ctx context.Context, t *trial) ([]figure, error) {
		t.memoryLimit = 128
		nth := func(n int) event {
			e := plainEvent(n)
			e.tenant = tenantOf(n % *hungEndpoints)
			return e
		}
		return besideBadEndpoints(ctx, t, 1000, nth, func(url string) (endpoints []storedEndpoint) {
			for i := range *hungEndpoints {
				endpoints = append(endpoints, storedEndpoint{Name: "hung-" + strconv.Itoa(i), URL: url + "/hang", Tenant: tenantOf(i)})
			}
			return endpoints
		})
	},
}

// besideBadEndpoints measures the default endpoint's latency from the first
// event on, before the relay can know which of the others hang.
func besideBadEndpoints(ctx context.Context, t *trial, limitMS float64, nth func(int) event, bad func(url string) []storedEndpoint) ([]figure, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.Path == "/hang" {
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusInternalServerError)
	}))
	defer server.Close()
	defer server.CloseClientConnections()
	defer server.Listener.Close()
	if err := t.contender.(relayContender).store(ctx, t, bad(server.URL)); err != nil {
		return nil, err
	}
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	commits, err := t.pace(ctx, 1000, nth)
	if err != nil {
		return nil, err
	}
	if _, err := t.delivered(ctx); err != nil {
		return nil, err
	}
	var arrival []time.Duration
	for n, c := range commits {
		arrival = append(arrival, t.receiver.arrivals[n].Sub(c.sent))
	}
	memory, err := t.peakMemory("peak memory")
	return []figure{
		{name: "commit to arrival p50, ms", value: percentile(arrival, 0.50)},
		{name: "commit to arrival p99, ms", value: percentile(arrival, 0.99), under: limitMS},
		{name: "commit to arrival, slowest, ms", value: percentile(arrival, 1)},
		memory,
	}, err
}
