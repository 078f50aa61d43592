package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

type scenario struct {
	name, about string
	work        workload
	run         measure // backlog if nil
	// River has no WAL to read, no order and no endpoints, so several scenarios
	// are the same work to it. river names the one whose run they share.
	river string
	// baseline names a scenario whose relay this one is compared with instead.
	baseline string
	// latency adds a steady run of the workload.
	latency steady
	targets []target
	// usualOnly is for a scenario that says nothing more at a larger size.
	usualOnly bool
}

// steady is a rate of events a second that both contenders sustain on two cores, and how many a transaction has.
type steady struct{ rate, perTransaction int }

var (
	small   = target{figure: memory, under: 64}
	thrifty = target{figure: wal, times: 5}
	prompt  = []target{{figure: p50, times: 2}, {figure: p99, times: 2}}
)

func faster(times float64, more ...target) []target {
	return slices.Concat([]target{{figure: rate, times: times}, thrifty}, more)
}

// usual are the targets of a path with ordinary payloads that the receiver does not bound.
func usual(times float64) []target { return append(faster(times, small), prompt...) }

// scenarios are in the order of running, which keeps those that share a run of River near it.
var scenarios = []scenario{
	{name: "single", about: "one event a transaction", work: workload{perTransaction: 1},
		river: "backlog", latency: steady{1000, 1}, targets: usual(3)},
	{name: "keys", about: "10,000 keys", work: workload{keys: 10_000},
		river: "backlog", latency: steady{1000, 1}, targets: usual(3)},
	{name: "backlog", about: "100 events a transaction",
		river: "backlog", latency: steady{2000, 100}, targets: append(usual(3.5), target{figure: rate, times: 5, goal: true})},
	{name: "fan-out", about: "each event to ten endpoints", work: workload{events: 2000, fanOut: 10},
		river: "backlog", latency: steady{200, 1}, targets: usual(2)},
	{name: "tenants", about: "10,000 tenants, an endpoint each", work: workload{tenants: 10_000},
		river: "backlog", latency: steady{1000, 1}, targets: usual(2)},
	{name: "parked", about: "the backlog waits in `deliveries`", run: (*trial).parked,
		river: "backlog", targets: faster(2, small)},
	{name: "first-start", about: "the backlog is read from the table", run: (*trial).firstStart,
		river: "backlog", targets: faster(2, small)},
	{name: "hot-key", about: "one key, and one worker for River", work: workload{events: 5000, keys: 1, workers: 1},
		river: "hot-key", latency: steady{200, 1}, targets: usual(3)},

	{name: "200b", about: "payloads of 200 B", work: workload{payload: 200},
		river: "200b", latency: steady{1000, 1}, targets: usual(2)},
	{name: "20kb", about: "payloads of 20 KB", work: workload{events: 3000, payload: 20_000},
		river: "20kb", latency: steady{200, 1}, targets: usual(2)},
	{name: "1mb", about: "payloads of 1 MB", work: workload{events: 60, payload: 1_000_000, perTransaction: 1, workers: 32},
		river: "1mb", latency: steady{8, 1}, targets: []target{{figure: rate, times: 2}, thrifty}},

	{name: "tls", about: "a receiver with TLS", work: workload{tls: true},
		river: "tls", latency: steady{1000, 1}, targets: usual(2)},
	{name: "slow", about: "a 50 ms receiver, 64 requests at once", work: workload{events: 1500, delay: 50 * time.Millisecond, workers: 64},
		river: "slow", latency: steady{500, 1}, targets: []target{thrifty, small}},
	{name: "slow-wide", about: "the same, with `concurrency` 1,000", work: workload{events: 10_000, delay: 50 * time.Millisecond, concurrency: 1000},
		river: "slow-wide", targets: []target{thrifty}},
	{name: "flaky", about: "one request in a hundred fails", work: workload{failEvery: 100},
		river: "flaky", latency: steady{1000, 1}, targets: faster(2, small, prompt[0])},
}

func scenarioNames() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

func scenarioNamed(name string) (scenario, error) {
	i := slices.Index(scenarioNames(), strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return scenario{}, fmt.Errorf("no scenario is named %q: choose from %s", name, strings.Join(scenarioNames(), ", "))
	}
	return scenarios[i], nil
}
