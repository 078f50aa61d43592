package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReportJudgesTargets(t *testing.T) {
	inRounds := func(name string, values []float64) (rounds []figure) {
		for _, value := range values {
			rounds = append(rounds, figure{name: name, value: value, more: name == rate})
		}
		return rounds
	}
	for name, c := range map[string]struct {
		target       target
		relay, river []float64
		want         string
	}{
		"a rate, by its median":  {target{figure: rate, times: 2.5}, []float64{1, 25_000, 90_000}, []float64{10_000}, "| 25,000 / 10,000 | 2.50× |  |  |  | pass |"},
		"a rate that is short":   {target{figure: rate, times: 2.5}, []float64{20, 28}, []float64{10}, "2.40× |  |  |  | **miss**: rate 2.5× |"},
		"a goal that is not met": {target{figure: rate, times: 5, goal: true}, []float64{40}, []float64{10}, "| pass; short of rate 5× |"},
		"a rate with no rival":   {target{figure: rate, times: 2.5}, []float64{20}, nil, "| 20 |  |  |  |  |  |"},
		"a time":                 {target{figure: p50, times: 2.5}, []float64{1}, []float64{3}, "| 1.0 / 3.0 | 3.00× |  |  | pass |"},
		"a time that is longer":  {target{figure: p50, times: 2.5}, []float64{3}, []float64{1}, "0.33× |  |  | **miss**: p50 2.5× |"},
		"memory, by its worst":   {small, []float64{30, 70, 30}, nil, "| 70 |  | **miss**: under 64 |"},
	} {
		var out strings.Builder
		missed := report(&out, 1, []row{{
			scenario: scenario{targets: []target{c.target}}, ours: inRounds(c.target.figure, c.relay), theirs: inRounds(c.target.figure, c.river),
		}})
		require.Contains(t, out.String(), c.want, name)
		require.Equal(t, strings.Count(c.want, "miss"), missed, name)
	}
}
