package e2e

import (
	"io"
	"os/exec"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// onTerminal runs a command with this typed ahead, and returns all that it shows.
func onTerminal(w *harness.World, typed string, args ...string) string {
	w.T.Helper()
	cmd := exec.CommandContext(harness.Context(w.T), w.Binary, args...)
	cmd.Env = relayproc.Env(w.Env)
	terminal, err := pty.Start(cmd)
	require.NoError(w.T, err)
	defer terminal.Close()
	_, err = terminal.WriteString(typed)
	require.NoError(w.T, err)
	shown, _ := io.ReadAll(terminal) // Linux ends it with an error
	_ = cmd.Wait()
	return string(shown)
}

func TestTerminalIsAskedBeforeMoreThanOneThingIsDestroyed(t *testing.T) {
	w := harness.New(t)
	kill(w, "k", "a", "b", "c")

	require.Contains(t, onTerminal(w, "\n", "discard", "--endpoint=default", "--dead"), "Discard 3 deliveries of endpoint default? [y/N]")
	require.Contains(t, onTerminal(w, "no\n", "erase", "--key=k"), "Events: 3. Deliveries: 3. Endpoints: 0. [y/N]")
	require.EqualValues(t, 3, shownStatus(w).Dead)
	require.NotContains(t, onTerminal(w, "", "discard", "--endpoint=default", "--event=a"), "[y/N]")
	require.Regexp(t, `discarding +100% .*\(2/2\)`, onTerminal(w, "y\n", "discard", "--endpoint=default", "--dead"))
	require.Contains(t, onTerminal(w, "", "erase", "--key=k", "--yes"), "Events      3")
}
