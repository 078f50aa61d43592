package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The figures that have columns in the report. CPU and WAL are for one delivery.
const (
	rate        = "rate"
	senderCPU   = "sender CPU"
	postgresCPU = "Postgres CPU"
	receiverCPU = "receiver CPU"
	wal         = "WAL"
	memory      = "peak MiB"
	written     = "written a second"
	p50         = "p50"
	p99         = "p99"
)

// figure is one measurement from one round.
type figure struct {
	name  string
	value float64
	more  bool   // a higher value is better
	note  string // what the value is of
}

func (f figure) String() string { return fmt.Sprintf("(%s: %s)", f.name, number(f.value)) }

func perSecond(name string, n int, took time.Duration) figure {
	return figure{name: name, value: float64(n) / took.Seconds(), more: true}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// summarize returns a figure's median over the rounds, or the worst for memory.
func summarize(rounds []figure, name string) (f figure, found bool) {
	var values []float64
	for _, each := range rounds {
		if each.name == name {
			f, values = each, append(values, each.value)
		}
	}
	if len(values) == 0 {
		return f, false
	}
	slices.Sort(values)
	if f.value = (values[(len(values)-1)/2] + values[len(values)/2]) / 2; name == memory {
		f.value = slices.Max(values)
	}
	return f, true
}

// better returns how many times better the relay's figure is than its rival's.
func (r row) better(name string) (times float64, found bool) {
	ours, _ := summarize(r.ours, name)
	theirs, found := summarize(r.theirs, name)
	if ours.more {
		return ours.value / theirs.value, found
	}
	return theirs.value / ours.value, found
}

// target is how many times better than its rival's a figure must be, or what it must stay under.
type target struct {
	figure       string // its name, or the end of the names of several
	times, under float64
	goal         bool // aimed for, but a miss is no failure
}

// verdict says how the relay did on each target for these figures, and counts the misses.
func (r row) verdict(names ...string) (text string, missed int) {
	var failures []string
	judged := false
	for _, name := range names {
		f, measured := summarize(r.ours, name)
		times, compared := r.better(name)
		for _, t := range r.targets {
			if !measured || !strings.HasSuffix(name, t.figure) || t.times > 0 && (!compared || r.rivalName == otherBuild) {
				continue
			}
			judged = true
			var failure string
			switch {
			case t.times > 0 && !(times >= t.times):
				failure = fmt.Sprintf("%g×", t.times)
			case t.under > 0 && !(f.value < t.under):
				failure = fmt.Sprintf("under %g", t.under)
			default:
				continue
			}
			if len(names) > 1 {
				failure = name + " " + failure
			}
			if t.goal {
				failures = append(failures, "short of "+failure)
			} else {
				failures, missed = append(failures, "**miss**: "+failure), missed+1
			}
		}
	}
	if judged && missed == 0 {
		failures = slices.Insert(failures, 0, "pass")
	}
	return strings.Join(failures, "; "), missed
}

// number has two digits or more, in groups.
func number(value float64) string {
	switch {
	case value >= 999.5:
		digits := strconv.FormatFloat(value, 'f', 0, 64)
		for i := len(digits) - 3; i > 0; i -= 3 {
			digits = digits[:i] + "," + digits[i:]
		}
		return digits
	case value >= 10 || value <= -10:
		return fmt.Sprintf("%.0f", value)
	case value >= 1:
		return fmt.Sprintf("%.1f", value)
	default:
		return fmt.Sprintf("%.2f", value)
	}
}
