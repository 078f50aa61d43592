package console

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/outbox-relay/outbox-relay/admin/web/ui"
	"github.com/outbox-relay/outbox-relay/relay/store"
)

// chart is a bar chart. Its lengths are percentages of the drawing, so that it fits any width and its text keeps its size.
type chart struct {
	Title, Figure, Note string
	Key                 string // what the bars stand for
	Empty               string // what to say in place of bars, if there are none
	Slots               []slot
	Levels, Times       []tick
	SlotWidth, BarWidth float64
}

// slot is one period.
type slot struct {
	X    float64
	Tip  string
	Bars []bar // back to front
}

type bar struct {
	Class     string
	Y, Height float64
}

type tick struct {
	At            float64
	Label, Anchor string
}

// The plot's edges.
const (
	plotLeft            = 12.0
	plotTop, plotBottom = 6.0, 85.0
)

// series is one layer of bars.
type series struct {
	class string
	value func(store.Activity) float64
}

func charts(periods []store.Activity, s span) []chart {
	var total store.Activity
	for _, p := range periods {
		total.Add(p)
	}
	quantile := func(share float64) func(store.Activity) float64 {
		return func(a store.Activity) float64 { return a.Quantile(share) }
	}
	millis := func(ms float64) string { return ui.Millis(int(math.Round(ms))) }
	delivered := func(a store.Activity) int64 { return a.Attempts - a.Failures }

	sent := draw(periods, s, short, func(a store.Activity) string { return humanize.Comma(delivered(a)) + " delivered" },
		series{"sent", func(a store.Activity) float64 { return float64(delivered(a)) }})
	sent.Title, sent.Key, sent.Figure, sent.Note = "Delivered", s.per, humanize.Comma(delivered(total)), s.whole

	failed := draw(periods, s, short, func(a store.Activity) string { return humanize.Comma(a.Failures) + " failed" },
		series{"failed", func(a store.Activity) float64 { return float64(a.Failures) }})
	failed.Title, failed.Key, failed.Figure, failed.Note = "Failed attempts", s.per, humanize.Comma(total.Failures), s.whole

	slow := draw(periods, s, millis, func(a store.Activity) string {
		return fmt.Sprintf("median %s, 95%% within %s", millis(a.Quantile(.5)), millis(a.Quantile(.95)))
	}, series{"slow", quantile(.95)}, series{"sent", quantile(.5)})
	slow.Title, slow.Key, slow.Figure = "Response time", "median and 95th percentile", "–"

	if total.Attempts > 0 {
		slow.Figure, slow.Note = millis(total.Quantile(.5)), "median; 95% within "+millis(total.Quantile(.95))
	}
	if total.Failures > 0 {
		failed.Note = humanize.FtoaWithDigits(max(0.1, 100*float64(total.Failures)/float64(total.Attempts)), 1) + "% of attempts"
	}
	return []chart{sent, failed, slow}
}

// draw takes the tallest series first.
func draw(periods []store.Activity, s span, label func(float64) string, tip func(store.Activity) string, layers ...series) chart {
	c := chart{SlotWidth: round((100 - plotLeft) / float64(len(periods)))}
	c.BarWidth = round(c.SlotWidth * 0.72)
	var most float64
	for _, p := range periods {
		most = max(most, layers[0].value(p))
	}
	top := ceiling(most)
	for i, p := range periods {
		at := slot{X: round(plotLeft + (100-plotLeft)*float64(i)/float64(len(periods))), Tip: p.Start.UTC().Format("Jan 2 15:04 UTC: ")}
		if p.Attempts == 0 {
			at.Tip += "no attempts"
		} else {
			at.Tip += tip(p)
		}
		for _, layer := range layers {
			if value := layer.value(p); value > 0 {
				height := round(max(1, (plotBottom-plotTop)*value/top)) // one failure in a million must show
				at.Bars = append(at.Bars, bar{layer.class, round(plotBottom - height), height})
			}
		}
		c.Slots = append(c.Slots, at)
	}
	c.Levels = []tick{{At: plotTop, Label: label(top)}, {At: (plotTop + plotBottom) / 2, Label: label(top / 2)}, {At: plotBottom, Label: "0"}}
	if most == 0 {
		c.Empty, c.Levels = "None in this period", c.Levels[2:]
	}
	middle := len(periods) / 2
	c.Times = []tick{
		{plotLeft, periods[0].Start.UTC().Format(s.layout) + " UTC", "start"},
		{c.Slots[middle].X, periods[middle].Start.UTC().Format(s.layout), "middle"},
		{100, "now", "end"},
	}
	return c
}

// ceiling is the top of an axis: a round number, at least n, whose half is round and whole too.
func ceiling(n float64) float64 {
	for scale := 1.0; ; scale *= 10 {
		for _, step := range []float64{2, 4, 6, 10} {
			if step*scale >= n {
				return step * scale
			}
		}
	}
}

// short is a count such as 500, 20k or 3M.
func short(n float64) string { return strings.ReplaceAll(humanize.SIWithDigits(n, 1, ""), " ", "") }

func round(percent float64) float64 { return math.Round(percent*100) / 100 }
