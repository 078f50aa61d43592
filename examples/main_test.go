//go:build examples

// Package examples tests the example receivers, and the recipes in the docs, against the real relay.
package examples

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// python is the interpreter that sees Debian's packages. Another may come first on PATH.
const python = "/usr/bin/python3"

func TestMain(m *testing.M) { harness.Main(m) }

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// run runs a command to its end, in dir, and requires that it succeeds.
func run(t *testing.T, dir string, env []string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(harness.Context(t), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, relayproc.Env(env)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s: examples/README.md lists what these tests need\n%s", args, out)
}
