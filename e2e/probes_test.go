package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestProbesFollowTheRelayThroughAnOutageAndAStop(t *testing.T) {
	w := harness.New(t)
	relay := w.Run("OUTBOX_SHUTDOWN_TIMEOUT=5m", "OUTBOX_ENDPOINT_TIMEOUT=2m").Probes()
	// No other variable, and no proxy, has a say in a health check.
	env := []string{"OUTBOX_HTTP_ADDR=" + relay.Addr, "OUTBOX_MAX_IN_FLIGHT=wrong", "HTTP_PROXY=" + w.Receiver.URL}
	require.Equal(t, harness.Output{Stdout: "ok\n"}, w.Command(env, "health"))
	relay.AwaitAnswer("/readyz", http.StatusOK, "streaming")
	require.JSONEq(t, `{"ok": true, "state": "streaming"}`, w.Command(env, "health", "--ready", "--json").Stdout)

	server := w.On(w.Server, "postgres")
	server.Exec(`ALTER DATABASE ` + w.Database + ` ALLOW_CONNECTIONS false`)
	server.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1`, w.Database)
	relay.AwaitAnswer("/readyz", http.StatusServiceUnavailable, "check that Postgres is up")
	require.Zero(t, w.Command(env, "health").Status)
	relay.AwaitAnswer("/startupz", http.StatusOK, "")
	late := w.Start().Probes()
	late.AwaitAnswer("/startupz", http.StatusServiceUnavailable, "check that Postgres is up")
	late.Stop()
	out := w.Command(env, "health", "--ready")
	require.Equal(t, 1, out.Status)
	require.Contains(t, out.Stderr, "not currently accepting connections")
	require.NotContains(t, relay.AwaitMetrics(harness.Metrics{"outbox_leader": 0, "outbox_ready": 0}), "outbox_lag_seconds")

	server.Exec(`ALTER DATABASE ` + w.Database + ` ALLOW_CONNECTIONS true`)
	relay.AwaitAnswer("/readyz", http.StatusOK, "streaming")
	release := w.Receiver.Hold("slow")
	w.Insert("", "slow")
	w.Receiver.AwaitArrival("slow", 1)
	relay.Signal(syscall.SIGTERM)
	relay.AwaitAnswer("/readyz", http.StatusServiceUnavailable, "stopping")
	relay.AwaitAnswer("/healthz", http.StatusOK, "ok")
	release()
	require.NoError(t, relay.Wait(harness.Context(t)))
}

func TestPortInUseHoldsBackNeitherARelayNorADrain(t *testing.T) {
	w := harness.New(t)
	first := w.Run().Probes()
	w.Set("OUTBOX_HTTP_ADDR=" + first.Addr)
	second := w.Start()
	second.AwaitLog("give each relay on a machine its own OUTBOX_HTTP_ADDR")
	second.AwaitLog("standing by")

	drain := w.Command(nil, "run", "--drain")
	require.Zero(t, drain.Status, drain.Stderr)
	require.NotContains(t, drain.Stderr, "in use")

	first.Stop()
	require.Equal(t, first.Addr, second.Probes().Addr)
	first.AwaitAnswer("/readyz", http.StatusOK, "streaming")
}

func TestHealthSaysWhyItHasNoAnswer(t *testing.T) {
	w := harness.New(t)
	stranger := strings.TrimPrefix(harness.Serve(t, http.NotFound), "http://")
	for addr, want := range map[string]harness.Output{
		stranger:           {Status: 1, Stderr: "answered 404, so it is not a relay"},
		"off":              {Status: 2, Stderr: "names no port to ask"},
		"http://localhost": {Status: 2, Stderr: "OUTBOX_HTTP_ADDR: \"http://localhost\" is not an address to listen on"},
	} {
		out := w.Command([]string{"OUTBOX_HTTP_ADDR=" + addr}, "health")
		require.Equal(t, want.Status, out.Status, addr)
		require.Contains(t, out.Stderr, want.Stderr)
	}
}
