package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// matchesIn lists the pattern's first group, for each match in a file.
func matchesIn(t *testing.T, path, pattern string) (matches []string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
		matches = append(matches, m[1])
	}
	require.NotEmpty(t, matches, path)
	return matches
}

func TestEachAlertHasARunbookEntryAndATest(t *testing.T) {
	const rules, runbook = "../deploy/prometheus/alerts.yml", "../docs/runbook.md"
	alerts := matchesIn(t, rules, `- alert: (\w+)`)
	require.Equal(t, alerts, matchesIn(t, runbook, `(?m)^## (\w+)$`))
	require.Equal(t, matchesIn(t, rules, `(?m)^ +severity: (\w+)`), matchesIn(t, runbook, "(?m)^## \\w+\n\n`(\\w+)`"))
	require.Equal(t, strings.Fields(strings.ToLower(strings.Join(alerts, " "))), matchesIn(t, rules, `runbook: docs/runbook.md#(\w+)`))
	require.Subset(t, matchesIn(t, "../deploy/prometheus/alerts_test.yml", `alertname="(\w+)"`), alerts)
}
