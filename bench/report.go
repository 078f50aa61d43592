package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// otherBuild is the name of the relay that -against gives. Targets against a rival don't apply to it.
const otherBuild = "other build"

var (
	rateFigures    = []string{rate, senderCPU, postgresCPU, receiverCPU, wal, memory}
	latencyFigures = []string{p50, p99, written}
)

// report prints Markdown tables, and returns how many targets were missed.
func report(w io.Writer, size float64, rows []row) (missed int) {
	var rates, latencies, others [][]string
	verdict := func(r row, names ...string) string {
		text, n := r.verdict(names...)
		missed += n
		return text
	}
	for _, r := range rows {
		name, title := "`"+r.name+"`", "`"+r.name+"`: "+r.about
		if r.baseline != "" && r.rivalName != otherBuild {
			title += ", beside `" + r.baseline + "`"
		}
		listed := slices.Clone(latencyFigures)
		if _, ok := summarize(r.ours, rate); ok {
			listed = append(listed, rateFigures...)
			rates = append(rates, []string{title, number(float64(r.deliveries)), r.pair(rate), r.ratio(rate),
				r.pair(senderCPU, postgresCPU, receiverCPU), r.pair(wal), r.pair(memory), verdict(r, rateFigures...)})
			title = name
		}
		if _, ok := summarize(r.ours, p50); ok {
			latencies = append(latencies, []string{title, r.pair(written), r.pair(p50), r.ratio(p50), r.pair(p99), r.ratio(p99), verdict(r, latencyFigures...)})
			title = name
		}
		for _, f := range r.ours {
			if !slices.Contains(listed, f.name) {
				value := r.pair(f.name)
				if f.note != "" {
					value += " (`" + f.note + "`)"
				}
				others = append(others, []string{title, f.name, value, r.ratio(f.name), verdict(r, f.name)})
				listed, title = append(listed, f.name), ""
			}
		}
	}
	_, _ = fmt.Fprintf(w, "\nAt %g× the usual size. Of two figures, the first is the relay's.\n", size)
	table(w, rates, "Scenario", "Count", "A second", "Better", "CPU each, µs: sender + Postgres + receiver", "WAL each, B", "Peak MiB", "Targets")
	table(w, latencies, "Commit to arrival", "Events a second", "p50, ms", "Better", "p99, ms", "Better", "Targets")
	table(w, others, "Scenario", "Figure", "Value", "Better", "Target")
	return missed
}

func table(w io.Writer, rows [][]string, heads ...string) {
	if len(rows) == 0 {
		return
	}
	_, _ = fmt.Fprintf(w, "\n| %s |\n|%s\n", strings.Join(heads, " | "), strings.Repeat("---|", len(heads)))
	for _, cells := range rows {
		_, _ = fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
	}
}

// pair shows the sum of some figures, for the relay and then its rival.
func (r row) pair(names ...string) string {
	var sides []string
	for _, rounds := range [][]figure{r.ours, r.theirs} {
		var terms []string
		for _, name := range names {
			if f, ok := summarize(rounds, name); ok {
				terms = append(terms, number(f.value))
			}
		}
		if len(terms) > 0 {
			sides = append(sides, strings.Join(terms, " + "))
		}
	}
	return strings.Join(sides, " / ")
}

func (r row) ratio(name string) string {
	if times, ok := r.better(name); ok && times > 0 && !math.IsInf(times, 0) {
		return fmt.Sprintf("%.2f×", times)
	}
	return ""
}
