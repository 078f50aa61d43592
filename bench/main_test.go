package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	// The River contender starts the running binary again.
	if isRiverWorker() {
		main()
		return
	}
	m.Run()
}

// Each trial checks that every delivery arrived, verified, and was recorded once. Speeds are not judged.
func TestEveryScenarioRuns(t *testing.T) {
	var out strings.Builder
	err := runBenchmark(t.Context(), []string{"-size", "0.01", "-timeout", "2m"}, &out, t.Output())
	if !errors.Is(err, errMissed) {
		require.NoError(t, err)
	}
	for _, name := range scenarioNames() {
		require.Contains(t, out.String(), "| `"+name+"`: ")
	}
	require.NotRegexp(t, `NaN|Inf`, out.String())
}

func TestAFailedScenarioIsReportedAndTheNextOneRuns(t *testing.T) {
	var out strings.Builder
	err := runBenchmark(t.Context(), []string{"-relay", "/bin/false", "-size", "0.01", "-scenarios", "backlog,keys"}, &out, t.Output())
	require.ErrorContains(t, err, "backlog, relay: outbox-relay [run --drain]: exit status 1")
	require.ErrorContains(t, err, "keys, relay: ")
	require.NotContains(t, out.String(), "|")
}

func TestWrongOptionsAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"-scenarios backlog,nope": `no scenario is named "nope"`,
		"-size NaN":               "is no size",
		"-size 0":                 "is no size",
		"-rounds -1":              "more than zero",
		"backlog":                 "choose with -scenarios",
	} {
		_, err := parseOptions(strings.Fields(args))
		require.ErrorContains(t, err, want, args)
	}
}
