package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

// Each scenario is a file of its own, with its flags.
var scenarios = []scenario{backlog, latency, hugeTransaction, parked, heal}

type scenario struct {
	name  string
	title func() string
	// events is how many events a trial inserts, numbered from 0.
	events func() int
	// compared scenarios run in rounds, beside River. Others run once, on the relay.
	compared bool
	// run returns the same figures, in the same order, in every trial.
	run func(context.Context, *trial) ([]figure, error)
}

// results hold each round's figures.
type results struct{ relay, river [][]figure }

func (s scenario) measure(ctx context.Context, pg *pgtemp.Server, relay, river contender) (results, error) {
	order := []contender{relay}
	if s.compared {
		order = nil
		// Take turns at going first, so that drift in the machine favours neither.
		pair := []contender{relay, river}
		for range *rounds {
			order = append(order, pair...)
			slices.Reverse(pair)
		}
	}
	var r results
	for _, c := range order {
		figures, err := runTrial(ctx, pg, s, c)
		if err != nil {
			return r, fmt.Errorf("%s, %s: %w", s.name, c.name(), err)
		}
		fmt.Fprintf(os.Stderr, "# %s, %s: %v\n", s.name, c.name(), figures)
		if c == relay {
			r.relay = append(r.relay, figures)
		} else {
			r.river = append(r.river, figures)
		}
	}
	return r, nil
}

func scenarioNames() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

func selectScenarios(list string) (selected []scenario, _ error) {
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(scenarioNames(), name)
		if i < 0 {
			return nil, fmt.Errorf("no scenario is named %q: choose from %s", name, strings.Join(scenarioNames(), ", "))
		}
		selected = append(selected, scenarios[i])
	}
	return selected, nil
}
