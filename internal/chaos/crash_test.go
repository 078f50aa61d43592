package chaos

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

func TestMain(m *testing.M) {
	pgtemp.UnsetEnv()
	m.Run()
}

func build(t *testing.T, flags ...string) string {
	binary, err := relayproc.Build(t.Context(), t.TempDir(), flags...)
	require.NoError(t, err)
	return binary
}

const eventsPerKill = 700

// crash kills a lone relay again and again.
func crash(t *testing.T, binary string, seed uint64, kills int) *Report {
	report, err := Run(t.Context(), Options{
		Binary: binary, Seed: seed, Relays: 1, Events: eventsPerKill * kills, Faults: kills, Kinds: []Kind{Kill}, Progress: t.Output(),
	})
	require.NoError(t, err)
	require.NoError(t, report.Failure, report.Logs)
	t.Log(report)
	return report
}

func TestKillsBreakNoPromise(t *testing.T) {
	t.Parallel()
	binary := build(t)
	// Side by side, because a relay spends its first second after a kill waiting.
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			report := crash(t, binary, seed, 8)
			require.Empty(t, report.Violations, report.Logs)
			require.GreaterOrEqual(t, report.Events, 8*eventsPerKill)
			require.Greater(t, report.Requests, report.Events, "the receiver failed nothing")
		})
	}
}
