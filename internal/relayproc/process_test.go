package relayproc

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func shell(t *testing.T, script string, env ...string) *Process {
	t.Helper()
	p, err := Start("/bin/sh", env, "-c", script)
	require.NoError(t, err)
	t.Cleanup(p.Kill)
	return p
}

func TestWaitFor(t *testing.T) {
	p := shell(t, `printf '{"msg":' >&2; echo '"streaming"}' >&2; exec sleep 60`)
	require.NoError(t, p.WaitFor(t.Context(), Ready))
	require.NoError(t, p.WaitFor(t.Context(), Ready), "an earlier line counts")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, p.WaitFor(cancelled, "other"), context.Canceled)
	require.ErrorContains(t, p.Stop(t.Context()), "terminated")
}

func TestEarlyExitQuotesTheLog(t *testing.T) {
	err := shell(t, `echo bad setting >&2; exit 2`).WaitFor(t.Context(), Ready)
	require.ErrorContains(t, err, "exit status 2")
	require.ErrorContains(t, err, "bad setting")
}

func TestCallersSettingsAreLeftOut(t *testing.T) {
	t.Setenv("OUTBOX_SCHEMA", "theirs")
	t.Setenv("PGDATABASE", "theirs")
	p := shell(t, `echo "$OUTBOX_SCHEMA$PGDATABASE$OUTBOX_LOG_FORMAT"`, "OUTBOX_LOG_FORMAT=ours")
	require.NoError(t, p.Wait(t.Context()))
	require.Equal(t, "ours\n", p.Log())
}
