package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestFirstGuessesAtTheCommandLineLeadSomewhere(t *testing.T) {
	w := harness.New(t)
	require.Zero(t, w.Command(nil, "migrate").Status)
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{nil, 2, "see `outbox-relay --help`"},
		{[]string{"help"}, 0, "Usage: outbox-relay <command>"},
		{[]string{"help", "endpoints", "add"}, 0, "--all-tenants"},
		{[]string{"--version"}, 0, "schema version"},
		{[]string{"replay", "--dead"}, 2, "see `outbox-relay replay --help`"},
		{[]string{"endpoints", "show"}, 2, "see `outbox-relay endpoints show --help`"},
		{[]string{"endpoints", "import", "endpoints.jsonl"}, 2, "reads standard input"},
		{[]string{"events", "list", "--type", "order.*"}, 0, "no pattern"},
	} {
		out := w.Command(nil, c.args...)
		require.Equal(t, c.status, out.Status, c.args)
		require.Contains(t, out.Stdout+out.Stderr, c.says, c.args)
	}
}
