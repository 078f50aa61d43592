package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestRelayToldToWaitStartsOnceItsSecretArrives(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	w.Insert("", "a")
	file := filepath.Join(t.TempDir(), "secret")
	w.Set("OUTBOX_ENDPOINT_SECRET=", "OUTBOX_ENDPOINT_SECRET_FILE="+file)
	require.Contains(t, w.Command(nil, "run", "--wait-for-settings", "--drain").Stderr, "give one of them")

	const missing = "OUTBOX_ENDPOINT_SECRET_FILE: can't read the file"
	require.Equal(t, 2, w.Command(nil, "run").Status)
	relay := w.Spawn(nil, "run", "--wait-for-settings")
	relay.Probes().AwaitAnswer("/readyz", http.StatusServiceUnavailable, missing)
	relay.Probes().AwaitAnswer("/healthz", http.StatusOK, "waiting")
	require.NoError(t, os.WriteFile(file+".new", []byte(harness.Secret+"\n"), 0o600))
	require.NoError(t, os.Rename(file+".new", file))
	w.Receiver.Await("a")
	relay.Stop()
	require.Equal(t, 1, strings.Count(relay.Log(), missing))
}

func TestRelayToldToWaitReadsAPipeOnce(t *testing.T) {
	w := harness.New(t)
	pipe := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	relay := w.Spawn([]string{"OUTBOX_ENDPOINT_SECRET=", "OUTBOX_ENDPOINT_SECRET_FILE=" + pipe}, "run", "--wait-for-settings")
	require.NoError(t, os.WriteFile(pipe, []byte(harness.Secret), 0o600))
	relay.AwaitLog("streaming")
}
