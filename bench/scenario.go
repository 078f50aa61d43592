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
var scenarios = []scenario{backlog, latency, hugeTransaction, parked, parkedSmall, parkedLarge, heal, dialects, tenants, isolation, manyHung, history, retention}

type scenario struct {
	name  string
	title func() string
	// events is how many events a trial inserts, numbered from 0.
	events func() int
	// contenders lists who runs it. If there are several, each is compared with the last.
	contenders func(relayContender) []contender
	// once is for a scenario that is too long, or too steady, to need rounds.
	once bool
	// run returns the same figures, in the same order, in every trial.
	run func(context.Context, *trial) ([]figure, error)
}

func alone(relay relayContender) []contender       { return []contender{relay} }
func besideRiver(relay relayContender) []contender { return []contender{relay, &riverContender{}} }

// result holds a contender's figures from each round.
type result struct {
	name   string
	rounds [][]figure
}

func (s scenario) measure(ctx context.Context, pg *pgtemp.Server, relay relayContender) ([]result, error) {
	contenders := s.contenders(relay)
	results := make([]result, len(contenders))
	for round := 0; round == 0 || round < *rounds && !s.once; round++ {
		for i := range contenders {
			// Take turns at going first, so that drift in the machine favours none.
			if round%2 == 1 {
				i = len(contenders) - 1 - i
			}
			c := contenders[i]
			figures, err := runTrial(ctx, pg, s, c)
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", s.name, c.name(), err)
			}
			fmt.Fprintf(os.Stderr, "# %s, %s: %v\n", s.name, c.name(), figures)
			results[i] = result{c.name(), append(results[i].rounds, figures)}
		}
	}
	return results, nil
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
