package console

import (
	"time"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

// span is how much time the charts cover.
type span struct {
	bars   int
	period time.Duration
	// These are the period and the whole, in words.
	per, whole string
	layout     string // of a time on the axis
}

func spanNamed(name string) span {
	switch name {
	case "24h":
		return span{48, 30 * time.Minute, "per 30 min", "in 24 hours", "15:04"}
	case "7d":
		return span{56, 3 * time.Hour, "per 3 h", "in 7 days", "Jan 2"}
	}
	return span{60, time.Minute, "per minute", "in the last hour", "15:04"}
}

type overviewPage struct {
	admin.Overview
	Tone, Headline string
	Findings       []admin.Finding
	Spans          []ui.Tab
	Charts         []chart
}

func (v *visit) overview() error {
	// Open tabs share a reading. One who has just arrived may have changed something.
	var maxAge time.Duration
	if ui.IsRefresh(v.r) {
		maxAge = 2500 * time.Millisecond
	}
	o, err := v.Admin.Overview(v.r.Context(), maxAge)
	if err != nil {
		return err
	}
	s := spanNamed(v.query("range"))
	periods, err := v.Admin.Activity(v.r.Context(), s.bars, s.period)
	if err != nil {
		return err
	}
	p := overviewPage{Overview: o, Findings: o.Concerns(), Charts: charts(periods, s), Spans: v.views("range", "1 hour", "", "24 hours", "24h", "7 days", "7d")}
	switch {
	case len(p.Findings) == 0:
		p.Tone, p.Headline = "good", "Healthy"
	case p.Findings[0].Level == admin.Fail:
		p.Tone, p.Headline = "bad", "Not delivering"
	default:
		p.Tone, p.Headline = "warn", "Running, but needs attention"
	}
	return v.showLive("overview", "Overview", p)
}
