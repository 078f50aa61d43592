package chaos

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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

func TestKillsLoseEventsIfTheSlotIsConfirmedEarly(t *testing.T) {
	t.Parallel()
	const received = "s.received = max(s.received, position)"
	mutant := build(t, "-overlay", overlay(t, "../../relay/source/stream.go", received, received+"; s.Confirm(position)"))

	// A kill loses only what is unsent at that moment, which by luck can be nothing.
	for seed := range uint64(20) {
		if report := crash(t, mutant, seed, 5); report.Violations[Lost] > 0 {
			require.False(t, report.OK())
			return
		}
	}
	t.Fatal("a hundred kills of a relay that confirms on receipt showed no loss")
}

// overlay writes a file for `go build -overlay` that makes one change to a source file.
func overlay(t *testing.T, path, old, changed string) string {
	path, err := filepath.Abs(path)
	require.NoError(t, err)
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(source), old), "%s must have %q once", path, old)

	dir := t.TempDir()
	mutated, listing := filepath.Join(dir, "mutated.go"), filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(mutated, []byte(strings.Replace(string(source), old, changed, 1)), 0o600))
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {path: mutated}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(listing, replacements, 0o600))
	return listing
}
