package relay

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/setup"
)

// Nothing outside the process can wedge the engine, so this test runs it in its own.
func TestStuckEngineFailsLivenessAndEndsTheRelay(t *testing.T) {
	url := harness.NewServer(t, nil).URL("postgres")
	ep, err := endpoint.New(endpoint.DefaultName, endpoint.Settings{URL: harness.NewReceiver(t).URL, Secret: harness.Secret})
	require.NoError(t, err)
	secrets := &Secrets{DatabaseURL: url, ReplicationURL: url, Endpoint: ep}
	m := NewMonitor()
	m.lookEvery = 10 * time.Millisecond
	core, logs := observer.New(zap.ErrorLevel)
	ctx, stop := context.WithCancel(harness.Context(t))
	defer stop()
	ended := make(chan error, 1)
	go func() {
		ended <- Run(ctx, Options{
			Target: setup.Target{Schema: "outbox"}, Migrate: true, Secrets: func() *Secrets { return secrets }, MaxInFlight: 1, Monitor: m,
		}, zap.New(core))
	}()

	var c *census
	harness.Eventually(t, "a leader", func() bool { c = m.leading(); return c != nil })
	led := time.Now()
	harness.Eventually(t, "each part to move", func() (moved bool) {
		m.update(func() {
			moved = m.due[watcherLoop].After(led) && m.due[keeperLoop].After(led) && m.due[feederLoop].After(led)
		})
		return moved
	})
	live, _ := m.Live()
	require.True(t, live)

	c.t.engine.mu.Lock()
	defer c.t.engine.mu.Unlock()
	m.update(func() { m.patience = 2 * watchEvery })
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	require.ErrorContains(t, err, "the relay is stuck")
	live, _ = m.Live()
	ready, state := m.Ready()
	require.False(t, live || ready)
	require.Contains(t, state, "restart it")
	require.Contains(t, logs.FilterMessage("stuck").All()[0].ContextMap()["goroutines"], "relay.(*term).watch")
}
