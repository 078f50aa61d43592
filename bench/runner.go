package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/outbox-relay/outbox-relay/internal/pgtemp"
)

// runner turns scenarios into trials, and runs each distinct one once a round.
type runner struct {
	options
	pg       *pgtemp.Server
	relay    contender
	river    contender
	progress io.Writer
	done     map[entryKey][]figure
}

// entry is a trial to run.
type entry struct {
	entryKey
	run measure
}

type entryKey struct {
	who   contender
	what  string
	work  workload
	round int
}

// row holds a scenario's figures at one size, from every round.
type row struct {
	scenario
	deliveries   int
	rivalName    string
	ours, theirs []figure
	err          error // why it has no more rounds
}

// measure goes round by round, so that a shared run is near in time to all that are compared with it.
// A scenario that fails does not cost the others their figures.
func (r *runner) measure(ctx context.Context, size float64) (rows []row, failures error) {
	rounds := 0
	for _, s := range r.scenarios {
		if size > 1 && s.usualOnly {
			continue
		}
		if size != 1 {
			s.rounds = 1
		}
		s.rounds = cmp.Or(r.rounds, s.rounds, 3)
		rows, rounds = append(rows, row{scenario: s, deliveries: s.work.at(size).deliveries()}), max(rounds, s.rounds)
	}
	for round := range rounds {
		for i := range rows {
			row := &rows[i]
			if round >= row.rounds || row.err != nil || ctx.Err() != nil {
				continue
			}
			if row.err = r.round(ctx, row, size, round); row.err != nil {
				_, _ = fmt.Fprintf(r.progress, "# %s failed; the cause follows the tables\n", row.name)
				failures = errors.Join(failures, row.err)
			}
		}
	}
	return slices.DeleteFunc(rows, func(r row) bool { return r.err != nil }), failures
}

func (r *runner) round(ctx context.Context, row *row, size float64, round int) error {
	rival, theirs, err := r.rivalOf(row.scenario)
	if err != nil {
		return err
	}
	pairs := [][2]entry{{row.entry(r.relay, size), theirs.entry(rival, size)}}
	// Latency follows the rate and not the size.
	if row.latency.rate > 0 && r.latency && size <= 1 {
		pairs = append(pairs, [2]entry{row.steadyEntry(r.relay, size), row.steadyEntry(rival, size)})
	}
	for _, pair := range pairs {
		// Take turns at going first, so that drift in the machine favours neither.
		for _, side := range []int{round % 2, 1 - round%2} {
			e := pair[side]
			if e.round = round; e.who == nil {
				continue
			}
			figures, err := r.once(ctx, e)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", row.name, e.who.name(), err)
			}
			if side == 0 {
				row.ours = append(row.ours, figures...)
			} else {
				row.theirs, row.rivalName = append(row.theirs, figures...), e.who.name()
			}
		}
	}
	return nil
}

// rivalOf returns who a scenario is compared with, or nil, and on what.
func (r *runner) rivalOf(s scenario) (_ contender, _ scenario, err error) {
	switch {
	case r.against != "":
		return relayContender{otherBuild, r.against}, s, nil
	case s.baseline != "":
		s, err = scenarioNamed(s.baseline)
		return r.relay, s, err
	case s.river != "" && !r.alone:
		s, err = scenarioNamed(s.river)
		return r.river, s, err
	}
	return nil, s, nil
}

func (r *runner) once(ctx context.Context, e entry) ([]figure, error) {
	if figures, ok := r.done[e.entryKey]; ok {
		return figures, nil
	}
	began := time.Now()
	figures, err := r.trial(ctx, e.who, e.work, e.run)
	if err != nil {
		return nil, err
	}
	r.done[e.entryKey] = figures
	_, _ = fmt.Fprintf(r.progress, "# %s, %s, %d events, took %.1f s: %v\n", e.what, e.who.name(), e.work.events, time.Since(began).Seconds(), figures)
	return figures, nil
}

func (s scenario) entry(who contender, size float64) entry {
	e := entry{entryKey{who: who, what: s.name, work: s.work.at(size)}, s.run}
	if isRiver(who) && e.work.workers == 1 {
		e.work.events = scaled(e.work.events, 0.1) // or it would take minutes
	}
	if e.run == nil {
		e.run = (*trial).backlog
	}
	return e
}

// steadyEntry lasts three seconds at the usual size.
func (s scenario) steadyEntry(who contender, size float64) entry {
	w := s.work
	w.events, w.rate, w.perTransaction = 3*s.latency.rate, s.latency.rate, s.latency.perTransaction
	if isRiver(who) {
		w.keys, w.tenants = 0, 0 // its jobs have neither
	}
	return entry{entryKey{who: who, what: "steady", work: w.at(size)}, (*trial).steady}
}

func isRiver(c contender) bool {
	_, ok := c.(*riverContender)
	return ok
}
