//go:build slow

package chaos

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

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
