package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReportJudgesTargets(t *testing.T) {
	inRounds := func(f figure, values []float64) (rounds [][]figure) {
		for _, f.value = range values {
			rounds = append(rounds, []figure{f})
		}
		return rounds
	}
	for name, c := range map[string]struct {
		figure       figure
		relay, river []float64
		want         string
	}{
		"a rate, by its median": {figure{more: true, times: 2.5}, []float64{1, 25, 90}, []float64{10}, "2.50x  2.5x: met"},
		"a rate that is short":  {figure{more: true, times: 2.5}, []float64{20, 28}, []float64{10}, "2.40x  2.5x: MISSED"},
		"a time":                {figure{times: 2.5}, []float64{1}, []float64{3}, "3.00x  2.5x: met"},
		"a time that is longer": {figure{times: 2.5}, []float64{3}, []float64{1}, "0.33x  2.5x: MISSED"},
		"a limit, by its worst": {figure{under: 64}, []float64{30, 70, 30}, nil, "under 64: MISSED"},
	} {
		var out strings.Builder
		missed := report(&out, name, []result{{"relay", inRounds(c.figure, c.relay)}, {"River", inRounds(c.figure, c.river)}})
		require.Contains(t, out.String(), c.want)
		require.Equal(t, strings.Count(c.want, "MISSED"), missed, name)
	}
}
