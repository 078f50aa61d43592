//go:build monitoring

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

const rulesDir, dashboard = "../deploy/prometheus/", "../deploy/grafana/dashboard.json"

func promtool(t *testing.T, input string, args ...string) {
	cmd := exec.CommandContext(harness.Context(t), "promtool", args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestMonitoringRulesPassTheirUnitTests(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "config", rulesDir+"prometheus.yml")
	promtool(t, "", "test", "rules", rulesDir+"alerts_test.yml")
}

func TestMonitoringQueriesFindTheRelayInPrometheus(t *testing.T) {
	w := harness.NewAlone(t, map[string]string{"max_slot_wal_keep_size": "1GB"})
	leader := w.Run().Probes()
	standby := w.Start().Probes()
	standby.AwaitLog("standing by")
	_, exposition := leader.Get("/metrics")
	promtool(t, strings.Join(regexp.MustCompile(`(?m)^(# \w+ )?outbox_.*\n`).FindAllString(exposition, -1), ""), "check", "metrics")
	p := startPrometheus(w, leader.Addr, standby.Addr)
	w.Must("heal")

	// As Grafana fills them in for All.
	variables := strings.NewReplacer("$namespace", ".*", "$job", ".*", "$outbox", ".*", "$__rate_interval", "1m")
	queries := matchesIn(t, dashboard, `"expr": (".*?[^\\]")[,}]`)
	require.Len(t, queries, len(matchesIn(t, dashboard, `("expr")`)))
	for i, quoted := range queries {
		query, err := strconv.Unquote(quoted)
		require.NoError(t, err)
		w.Insert("", fmt.Sprint("e", i))
		p.await(variables.Replace("(" + query + ") >= 0")) // which leaves out NaN
	}
	text, err := os.ReadFile(dashboard)
	require.NoError(t, err)
	require.True(t, json.Valid(text))
	for _, selector := range matchesIn(t, dashboard, `label_values\((.*), \w+\)`) {
		p.await(variables.Replace(strings.ReplaceAll(selector, `\"`, `"`)))
	}

	for _, statements := range matchesIn(t, "../docs/runbook.md", "(?s)```sql(.*?)```") {
		w.Exec(statements)
	}

	// The rules' own tests make up their series, so they would pass with a misspelt name or label.
	for _, selector := range matchesIn(t, rulesDir+"alerts.yml", `(outbox_\w+(?:\{.*?\})?)`) {
		p.await(selector)
	}
	p.await(`ALERTS{alertname="OutboxHealed", alertstate="firing", outbox="postgres/outbox"}`)
	leader.Stop()
	standby.Stop()
	p.await(`ALERTS{alertname="OutboxRelayAbsent", outbox="postgres/outbox"} unless on () outbox_pending_deliveries`)
	require.NotContains(t, p.Log(), "Evaluating rule failed")
}

// It has to outlast the two minutes after which a relay counts as stuck, so it is not part of make test.
func TestMonitoringLongLockNeverFailsLiveness(t *testing.T) {
	w := harness.NewAlone(t, nil)
	relay := w.Run().Probes()
	lock := w.Begin()
	_, err := lock.Exec(t.Context(), `LOCK outbox.deliveries`)
	require.NoError(t, err)
	w.Insert("", "held")
	relay.AwaitAnswer("/readyz", http.StatusServiceUnavailable, "look for a lock")
	for range 135 {
		status, state := relay.Get("/healthz")
		require.Equal(t, http.StatusOK, status, state)
		time.Sleep(time.Second)
	}
	require.NoError(t, lock.Rollback(t.Context()))
	w.Receiver.Await("held")
	relay.AwaitAnswer("/readyz", http.StatusOK, "streaming")
}

type prometheus struct {
	*harness.Relay
	t    *testing.T
	addr string
}

// startPrometheus runs the shipped configuration, but faster and with these targets.
func startPrometheus(w *harness.World, targets ...string) prometheus {
	t := w.T
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(rulesDir)))
	path := filepath.Join(dir, "prometheus.yml")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	config := strings.NewReplacer("15s", "3s", "30s", "1s", "localhost:9753", strings.Join(targets, `", "`)).Replace(string(text))
	require.NoError(t, os.WriteFile(path, []byte(config), 0o600))

	other := *w
	other.Binary = "prometheus"
	p := other.Spawn(nil, "--config.file", path, "--storage.tsdb.path", dir+"/data", "--web.listen-address", "127.0.0.1:0")
	p.AwaitLog("Listening on")
	p.AwaitLog("Server is ready")
	return prometheus{p, t, regexp.MustCompile(`"Listening on" .*address=(\S+)`).FindStringSubmatch(p.Log())[1]}
}

// await waits until a query has a result.
func (p prometheus) await(query string) {
	p.t.Helper()
	harness.Eventually(p.t, query, func() bool {
		request, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, "http://"+p.addr+"/api/v1/query?query="+url.QueryEscape(query), nil)
		require.NoError(p.t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(p.t, err)
		defer response.Body.Close()
		var answer struct {
			Error string
			Data  struct{ Result []json.RawMessage }
		}
		require.NoError(p.t, json.NewDecoder(response.Body).Decode(&answer))
		require.Empty(p.t, answer.Error, query)
		return len(answer.Data.Result) > 0
	})
}
