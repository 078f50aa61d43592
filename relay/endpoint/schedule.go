package endpoint

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const (
	maxRetries = 1000
	maxDelay   = 30 * day
)

// namedSchedules are the vendors' own. Stripe and Shopify publish only their
// totals, three days and four hours, so those steps are ours.
var namedSchedules = map[string]string{
	"none":     "",
	"github":   "",
	"gitlab":   "",
	"standard": "5s,5m,30m,2h,5h,10h,14h,20h,24h",
	"stripe":   "1m,5m,30m,1h,2h,4h,8h,16h,16h,24h",
	"slack":    "0s,1m,5m",
	"shopify":  "1m,2m,4m,8m,16m,32m,64m,113m",
}

// Schedule is the wait before each retry. An empty one never retries.
type Schedule []time.Duration

// ParseSchedule reads a list such as "1s,5m,1d", a vendor's name, or "none".
func ParseSchedule(text string) (Schedule, error) {
	if list, ok := namedSchedules[strings.ToLower(strings.TrimSpace(text))]; ok {
		if list == "" {
			return nil, nil
		}
		text = list
	}
	items, err := splitList(text, maxRetries)
	if err != nil {
		return nil, err
	}
	s := make(Schedule, len(items))
	for i, item := range items {
		if s[i], err = ParseDuration(item, 0, maxDelay); err != nil {
			return nil, fmt.Errorf("%w; give a list of waits, or one of %q", err, slices.Sorted(maps.Keys(namedSchedules)))
		}
	}
	return s, nil
}

// Delay returns the wait after a delivery's nth failure, counting from 1, or
// false when the schedule has run out. The wait is at least retryAfter. Up to
// a fifth is added, so that deliveries that failed together return apart.
func (s Schedule) Delay(failures int, retryAfter time.Duration) (delay time.Duration, ok bool) {
	step := max(failures, 1) - 1
	if step >= len(s) {
		return 0, false
	}
	delay = max(s[step], retryAfter)
	return delay + rand.N(min(delay/5, math.MaxInt64-delay)+1), true
}

// String returns the schedule as ParseSchedule reads it.
func (s Schedule) String() string {
	if len(s) == 0 {
		return "none"
	}
	items := make([]string, len(s))
	for i, d := range s {
		items[i] = FormatDuration(d)
	}
	return strings.Join(items, ",")
}
