package main

import (
	"math"
	"slices"
	"time"

	"github.com/outbox-relay/outbox-relay/signer"
)

var (
	small   = target{figure: memory, under: 64}
	roomy   = target{figure: memory, under: 128} // for 10,000 endpoints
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
		river: "backlog", latency: steady{1000, 1}, targets: faster(3, small, target{figure: p50, times: 2.5}, target{figure: p99, times: 2.5})},
	{name: "keys", about: "10,000 keys", work: workload{keys: 10_000},
		river: "backlog", latency: steady{1000, 1}, targets: usual(3)},
	{name: "backlog", about: "100 events a transaction",
		river: "backlog", latency: steady{2000, 100}, targets: append(usual(3.5), target{figure: rate, times: 5, goal: true})},
	{name: "scraped", about: "metrics scraped each second", work: workload{scraped: true},
		baseline: "backlog", rounds: 7, targets: []target{{figure: rate, times: 0.97}, small}},
	{name: "browsed", about: "the same, and four pages opened a second", work: workload{scraped: true}, run: (*trial).browsed,
		baseline: "backlog", targets: []target{{figure: rate, times: 0.9}, small}},
	{name: "traced", about: "a span for every attempt", run: (*trial).traced,
		baseline: "backlog", targets: []target{small}},
	{name: "fan-out", about: "each event to ten endpoints", work: workload{events: 2000, fanOut: 10},
		river: "backlog", latency: steady{200, 1}, targets: usual(2)},
	{name: "parked", about: "the backlog waits in `deliveries`", run: (*trial).parked,
		river: "backlog", targets: faster(2, small)},
	{name: "first-start", about: "the backlog is read from the table", run: (*trial).firstStart,
		river: "backlog", targets: faster(2, small)},
	{name: "tenants", about: "10,000 tenants, an endpoint each", work: workload{tenants: 10_000},
		river: "backlog", latency: steady{1000, 1}, targets: append(faster(2, roomy), prompt...)},
	{name: "history", about: "10,000 tenants, with 50 times as many old attempts", work: workload{tenants: 10_000},
		run: (*trial).history, baseline: "tenants", rounds: 1,
		targets: []target{{figure: rate, times: 0.9}, {figure: answerTime, under: 200}, {figure: scrapeTime, under: 200}, {figure: healTime, under: 60}, roomy}},
	{name: "hot-key", about: "one key, and one worker for River", work: workload{events: 10_000, keys: 1, workers: 1},
		river: "hot-key", latency: steady{200, 1}, targets: usual(3)},

	{name: "200b", about: "payloads of 200 B", work: workload{payload: 200},
		river: "200b", latency: steady{1000, 1}, targets: usual(2)},
	{name: "20kb", about: "payloads of 20 KB", work: workload{events: 3000, payload: 20_000},
		river: "20kb", latency: steady{200, 1}, targets: usual(2)},
	{name: "1mb", about: "payloads of 1 MB", work: workload{events: 60, payload: 1_000_000, perTransaction: 1, workers: 32},
		river: "1mb", latency: steady{8, 1}, targets: []target{{figure: rate, times: 2}, thrifty}},

	{name: "tls", about: "a receiver with TLS", work: workload{tls: true, connections: 64},
		river: "tls", latency: steady{1000, 1}, targets: usual(2)},
	{name: "slow", about: "a 50 ms receiver, 64 requests at once", work: workload{events: 1500, delay: 50 * time.Millisecond, workers: 64},
		river: "slow", latency: steady{500, 1}, targets: []target{thrifty, small}},
	{name: "slow-wide", about: "the same, with `concurrency` 1,000", work: workload{events: 10_000, delay: 50 * time.Millisecond, concurrency: 1000},
		river: "slow-wide", targets: []target{thrifty}},
	{name: "flaky", about: "one request in a hundred fails", work: workload{failEvery: 100},
		river: "flaky", latency: steady{1000, 1}, targets: faster(2, small, prompt[0])},

	{name: "scheduled", about: "all due at one moment", run: (*trial).scheduled, rounds: 1,
		river: "scheduled", targets: faster(2, small)},
	{name: "replay", about: "delivered events, sent again", run: (*trial).replay,
		river: "replay", targets: faster(2, small)},
	{name: "erase", about: "a tenant's delivered events", work: workload{tenants: 1}, run: (*trial).erase,
		river: "erase", targets: []target{{figure: rate, times: 2}, small}},
	{name: "retention", about: "old events, removed", run: (*trial).retention,
		river: "retention", targets: []target{{figure: rate, times: 2}, small}},
	{name: "insert", about: "an event in the application's transaction", work: workload{events: 600, perTransaction: 1}, run: (*trial).insert,
		river: "insert", targets: []target{{figure: added, times: 2}}},
	{name: "insert-100", about: "a hundred in it", work: workload{events: 10_000}, run: (*trial).insert,
		river: "insert-100", targets: []target{{figure: added, times: 2}}},

	{name: "transaction", about: "all events in one", work: workload{events: 30_000, perTransaction: math.MaxInt32}, rounds: 1,
		targets: []target{small}},
	{name: "outage", about: "each event has its own key, and is parked while the receiver is down", work: workload{keys: math.MaxInt32},
		run: (*trial).outage, rounds: 1, targets: []target{small}},
	{name: "isolation", about: "beside a hung and a failing endpoint", work: workload{events: 2000, rate: 1000, perTransaction: 1},
		run: (*trial).isolation, rounds: 1, targets: []target{{figure: p99, under: 100}, small}},
	{name: "hung", about: "beside 500 hung endpoints", work: workload{events: 2000, rate: 1000, perTransaction: 1, tenants: 500},
		run: (*trial).isolation, rounds: 1, targets: []target{{figure: p99, under: 1000}, small}},
	{name: "churn", about: "a retention of 3 s, under a writer at full speed", work: workload{events: 400_000, perTransaction: 500},
		run: (*trial).churn, rounds: 1, usualOnly: true,
		targets: []target{{figure: oldest, under: 3 * keep.Seconds()}, {figure: growth, under: 15}, {figure: pause, under: 1000}, small}},
	{name: "idle", about: "nothing to send", work: workload{events: 10, rest: 5 * time.Second},
		run: (*trial).idle, rounds: 1, usualOnly: true, targets: []target{{figure: idleCPU, under: 0.5}}},
	{name: "idle-tenants", about: "the same, with 10,000 endpoints", work: workload{events: 10, rest: 5 * time.Second, tenants: 10_000},
		run: (*trial).idle, rounds: 1, usualOnly: true, targets: []target{{figure: idleCPU, under: 0.5}}},
	{name: "idle-scraped", about: "one endpoint, and metrics scraped each second", work: workload{events: 10, rest: 5 * time.Second, scraped: true},
		run: (*trial).idle, rounds: 1, usualOnly: true, targets: []target{{figure: idleCPU, under: 3}}},

	signedAs(signer.Standard), signedAs(signer.Svix), signedAs(signer.GitLab), signedAs(signer.Stripe),
	signedAs(signer.GitHub), signedAs(signer.Slack), signedAs(signer.Shopify),
}

func signedAs(d signer.Dialect) scenario {
	s := scenario{name: string(d), about: "that dialect", work: workload{dialect: d}, usualOnly: true}
	if d != signer.Standard {
		s.baseline, s.targets = string(signer.Standard), []target{{figure: rate, times: 0.85}}
	}
	return s
}
