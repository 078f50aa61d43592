package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestRemoveAsksOnATerminalBeforeDroppingDeliveries(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.AddEndpoint("asked", "--paused")
	w.AddEndpoint("told", "--paused")
	w.Insert("", "event")
	w.Must("run", "--drain")
	w.AddEndpoint("empty")

	require.Regexp(t, `(?s)1 pending and 0 dead deliveries\? \[y/N\] .*nothing was changed`, onTerminal(w, "\n", "endpoints", "remove", "asked"))
	require.EqualValues(t, 1, shownEndpoint(w, "asked").Pending)
	require.Contains(t, onTerminal(w, "Y\n", "endpoints", "remove", "asked"), "[y/N]")
	require.NotContains(t, onTerminal(w, "n\n", "endpoints", "remove", "told", "--yes"), "[y/N]")
	require.NotContains(t, onTerminal(w, "n\n", "endpoints", "remove", "empty"), "[y/N]")
	require.Empty(t, harness.Values[string](w, `SELECT name FROM outbox.endpoints`))
}
