package endpoint

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/signer"
)

const (
	maxRetries = 1000
	maxDelay   = 30 * day
)

// Schedule is the wait before each retry. An empty one never retries.
type Schedule []time.Duration

// parseSchedule reads a list such as "1s,5m,1d", a dialect's name for its vendor's schedule, or "none".
func parseSchedule(text string) (Schedule, error) {
	if strings.EqualFold(strings.TrimSpace(text), "none") {
		return nil, nil
	}
	if vendor, err := signer.ParseDialect(text); err == nil {
		return vendor.Retries(), nil
	}
	items, err := splitList(text, maxRetries)
	if err != nil {
		return nil, err
	}
	s := make(Schedule, len(items))
	for i, item := range items {
		if s[i], err = ParseDuration(item, 0, maxDelay); err != nil {
			return nil, fmt.Errorf("%w; give a list of waits, none, or one of %q", err, signer.Dialects())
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

// String returns the schedule as parseSchedule reads it.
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
