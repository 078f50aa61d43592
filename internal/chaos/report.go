package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Report is the outcome of a run.
type Report struct {
	Seed     uint64
	Postgres int
	Took     time.Duration
	Faults   map[Kind]int
	// Failure is a stall, or whatever else ended the run early. There is then no verdict.
	Failure error
	Verdict
	Logs string // of the relays and Postgres
}

// OK reports whether the run ended with every promise kept.
func (r *Report) OK() bool { return r.Failure == nil && len(r.Violations) == 0 }

func (r *Report) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "seed %d, Postgres %d, %s\n", r.Seed, r.Postgres, r.Took.Round(time.Second))
	writeCounts(&out, "faults", r.Faults)
	if r.Failure != nil {
		fmt.Fprintf(&out, "FAILED: %v\n", r.Failure)
		return out.String()
	}
	writeCount(&out, "events committed", r.Events)
	writeCount(&out, "events lost", r.Violations[Lost])
	writeCount(&out, "requests", r.Requests)
	writeCount(&out, fmt.Sprintf("repeats, from up to %.1fs before a fault", r.RepeatReach.Seconds()), r.Repeats)
	writeCounts(&out, "within the stated limits", r.Excused)
	writeCounts(&out, "violations", r.Violations)
	for _, v := range slices.Sorted(maps.Keys(r.Examples)) {
		for _, example := range r.Examples[v] {
			fmt.Fprintf(&out, "%s: %s\n", v, example)
		}
	}
	return out.String()
}

func writeCount(out *strings.Builder, name string, n int) { fmt.Fprintf(out, "%-42s %9d\n", name, n) }

func writeCounts[K ~string](out *strings.Builder, title string, counts map[K]int) {
	total := 0
	for _, n := range counts {
		total += n
	}
	writeCount(out, title, total)
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		writeCount(out, "  "+string(name), counts[name])
	}
}
