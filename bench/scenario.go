package main

import (
	"fmt"
	"slices"
	"strings"
)

type scenario struct {
	name, about string
	work        workload
	run         measure // backlog if nil
	// River has no WAL to read, no order and no endpoints, so several scenarios
	// are the same work to it. river names the one whose run they share.
	river string
	// baseline names a scenario whose relay this one is compared with instead.
	baseline string
	// latency adds a steady run of the workload.
	latency steady
	targets []target
	rounds  int // at the usual size; 3 if zero
	// usualOnly is for a scenario that says nothing more at a larger size.
	usualOnly bool
}

// steady is a rate of events a second that both contenders sustain on two cores, and how many a transaction has.
type steady struct{ rate, perTransaction int }

func scenarioNames() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

func scenarioNamed(name string) (scenario, error) {
	i := slices.Index(scenarioNames(), strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return scenario{}, fmt.Errorf("no scenario is named %q: choose from %s", name, strings.Join(scenarioNames(), ", "))
	}
	return scenarios[i], nil
}
