package main

import (
	"fmt"
	"io"
	"slices"
)

// figure is one measurement, and the relay's target for it, if any.
type figure struct {
	name  string
	value float64
	// more is set where a higher value is better.
	more bool
	// times is how many times better than its rival the relay must be.
	times float64
	// under is a limit that the relay must keep in every round.
	under float64
}

func (f figure) String() string { return fmt.Sprintf("(%s: %s)", f.name, number(f.value)) }

// report prints a scenario's tables, and returns how many targets were missed.
func report(w io.Writer, title string, results []result) (missed int) {
	_, _ = fmt.Fprintf(w, "\n%s\n", title)
	if len(results) == 1 {
		return compare(w, results[0], result{})
	}
	for _, r := range results[:len(results)-1] {
		missed += compare(w, r, results[len(results)-1])
	}
	return missed
}

func compare(w io.Writer, subject, rival result) (missed int) {
	const row = "  %-36s %16s %14s %8s  %s\n"
	_, _ = fmt.Fprintf(w, row, "", subject.name, rival.name, "better", "target")
	for i, f := range subject.rounds[0] {
		relay := summarize(subject.rounds, i)
		var rivalCell, ratioCell, target string
		var ratio float64
		if len(rival.rounds) > 0 {
			other := summarize(rival.rounds, i)
			if ratio = other / relay; f.more {
				ratio = relay / other
			}
			rivalCell, ratioCell = number(other), fmt.Sprintf("%.2fx", ratio)
		}
		met := true
		switch {
		case f.times > 0:
			target, met = fmt.Sprintf("%gx", f.times), ratio >= f.times
		case f.under > 0:
			target, met = fmt.Sprintf("under %g", f.under), relay < f.under
		}
		if !met {
			missed++
			target += ": MISSED"
		} else if target != "" {
			target += ": met"
		}
		_, _ = fmt.Fprintf(w, row, f.name, number(relay), rivalCell, ratioCell, target)
	}
	return missed
}

// summarize returns the ith figure's median, or its worst where it has a limit.
func summarize(rounds [][]figure, i int) float64 {
	var values []float64
	for _, figures := range rounds {
		values = append(values, figures[i].value)
	}
	slices.Sort(values)
	if rounds[0][i].under > 0 {
		return values[len(values)-1]
	}
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func number(value float64) string {
	switch {
	case value >= 100:
		return fmt.Sprintf("%.0f", value)
	case value >= 10:
		return fmt.Sprintf("%.1f", value)
	default:
		return fmt.Sprintf("%.2f", value)
	}
}
