package e2e

import (
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestMetricsCountWhatHappened(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	w.Set("OUTBOX_ENDPOINT_TYPES=test", "OUTBOX_ENDPOINT_RETRY=10ms")
	w.Receiver.Answer(func(r *harness.Request, _ http.Header) int {
		if r.ID == "refused" {
			return []int{http.StatusBadRequest, http.StatusBadGateway}[r.Attempt-1]
		}
		return http.StatusOK
	})
	relay := w.Run().Probes()
	atStart := relay.AwaitMetrics(harness.Metrics{"outbox_leader": 1, "outbox_ready": 1, "outbox_backlog_up": 1, "outbox_heals_total": 0})

	w.AddEndpoint("acme", "--tenant", "acme")
	w.AddEndpoint("idle", "--tenant", "idle")
	w.Must("endpoints", "pause", "idle")
	w.Insert("", "a", "refused")
	w.Exec(`INSERT INTO outbox.events (id, type, payload, created_at) VALUES ('backdated', 'test', '{}', now() - interval '1 year')`)
	w.Exec(`INSERT INTO outbox.events (id, type, key, payload, deliver_at) VALUES ('scheduled', 'test', 'k', '{}', now() + interval '1 second')`)
	w.InsertFor("acme", "other", "b", "c")
	w.InsertFor("idle", "other", "d")
	w.InsertFor("nobody", "other", "e")
	m := relay.AwaitMetrics(harness.Metrics{
		"outbox_events_total": 8, "outbox_unrouted_events_total": 1, "outbox_requests_in_flight": 0,
		"outbox_attempts_total{default,success}": 3, "outbox_attempts_total{stored,success}": 2,
		"outbox_attempts_total{default,client_error}": 1, "outbox_attempts_total{default,server_error}": 1,
		"outbox_attempt_duration_seconds_count{default}": 5,
		// From the commit, whatever created_at says.
		"outbox_delivery_latency_seconds_bucket{default,300}": 3, "outbox_delivery_latency_seconds_count{default}": 3,
		"outbox_pending_deliveries{default}": 0, "outbox_pending_deliveries{stored}": 1,
		"outbox_dead_deliveries{default}": 1, "outbox_dead_deliveries{stored}": 0,
		"outbox_endpoints{stored,healthy}": 1, "outbox_endpoints{stored,paused}": 1, "outbox_oldest_due_seconds{stored,healthy}": 0,
	})
	require.Positive(t, m["outbox_oldest_due_seconds{stored,paused}"])
	require.Equal(t, slices.Sorted(maps.Keys(atStart)), slices.Sorted(maps.Keys(m)), "no endpoint, tenant or type makes a series")

	// More than are counted for each scrape.
	w.Exec(`INSERT INTO outbox.deliveries (parcel, attempts, failures, size, blocked, event_id, endpoint, state, dead_since)
		SELECT 1e9 + i, 1, 1, 2, false, i, 'acme', 'dead', now() FROM generate_series(1, 12000) i`)
	relay.AwaitMetrics(harness.Metrics{
		"outbox_dead_deliveries{stored}": 12000, "outbox_pending_deliveries{stored}": 1,
		"outbox_dead_deliveries{default}": 1, "outbox_pending_deliveries{default}": 0,
	})
	w.Exec(`DELETE FROM outbox.deliveries WHERE parcel > 1e9`)

	w.Must("heal")
	m = relay.AwaitMetrics(harness.Metrics{
		"outbox_heals_total": 1, "outbox_healing": 0, "outbox_leader_terms_total": 2,
		"outbox_dead_deliveries{stored}": 0, "outbox_attempts_total{stored,success}": 2,
	})
	require.InDelta(t, harness.Value[float64](w, `SELECT extract(epoch FROM started_at)::float8 FROM outbox.heals`),
		m["outbox_last_heal_timestamp_seconds"], 1)

	manual, err := os.ReadFile("../docs/monitoring.md")
	require.NoError(t, err)
	suffix := regexp.MustCompile(`(_bucket|_sum|_count)?(\{.*)?$`)
	for series := range m {
		require.True(t, strings.Contains(string(manual), "`"+suffix.ReplaceAllString(series, "")+"`"), "the manual lacks %s", series)
	}
}

func TestOnlyTheLeaderExportsTheBacklog(t *testing.T) {
	w := harness.New(t)
	old := w.Run().Probes()
	old.AwaitMetrics(harness.Metrics{"outbox_leader": 1, "outbox_pending_deliveries{default}": 0})

	successor := w.Run("OUTBOX_ENDPOINT_TIMEOUT=14s").Probes()
	successor.AwaitMetrics(harness.Metrics{"outbox_leader": 1, "outbox_pending_deliveries{default}": 0})
	old.AwaitAnswer("/readyz", http.StatusOK, "standing by")
	m := old.AwaitMetrics(harness.Metrics{"outbox_leader": 0, "outbox_ready": 1, "outbox_leader_terms_total": 1})
	for series := range m {
		require.NotRegexp(t, "lag|wal|backlog|pending|dead|due|heal|endpoints", series)
	}
}

func TestGaugesShowALagAndNeverGoStale(t *testing.T) {
	w := harness.New(t)
	relay := w.Run().Probes()
	relay.AwaitMetrics(harness.Metrics{"outbox_backlog_up": 1})

	// Unlike ACCESS EXCLUSIVE, this mode takes no transaction id, for which other tests' slots would wait.
	lock := w.Begin()
	_, err := lock.Exec(t.Context(), `LOCK outbox.attempts IN EXCLUSIVE MODE`)
	require.NoError(t, err)
	w.Insert("", "held")
	relay.AwaitScrape("a lag", func(m harness.Metrics) bool {
		return m["outbox_lag_seconds"] > 1 && m["outbox_lag_bytes"] > 0 && m["outbox_wal_held_bytes"] >= m["outbox_lag_bytes"]
	})
	status, _ := relay.Get("/healthz")
	require.Equal(t, http.StatusOK, status)
	require.NoError(t, lock.Rollback(t.Context()))
	relay.AwaitScrape("the lag to end", func(m harness.Metrics) bool { return m["outbox_backlog_up"] == 1 && m["outbox_lag_seconds"] < 1 })

	w.Exec(`ALTER TABLE outbox.heals RENAME TO hidden`)
	m := relay.AwaitMetrics(harness.Metrics{"outbox_leader": 1, "outbox_backlog_up": 0})
	require.NotContains(t, m, "outbox_pending_deliveries{default}")
	relay.AwaitLog("could not read the backlog")
}
