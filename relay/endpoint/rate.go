package endpoint

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const maxRate = 1e6 // a second

var periods = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hour": time.Hour,
}

// parseRate reads "100/s", "30/m", "500/h" or "none" as requests a second. 0 is no limit.
func parseRate(text string) (float64, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	if word == "none" {
		return 0, nil
	}
	count, unit, _ := strings.Cut(word, "/")
	n, err := ParseCount(count, math.MaxInt32)
	period := periods[strings.TrimSpace(unit)]
	if err != nil || period == 0 {
		return 0, fmt.Errorf("%.20q is not a rate: write a whole number of requests and a period, such as 100/s, 30/m or 500/h, or none", text)
	}
	rate := float64(n) / period.Seconds()
	if rate > maxRate {
		return 0, fmt.Errorf("%.20q is over the limit of %s: for no limit, write none", text, formatRate(maxRate))
	}
	return rate, nil
}

// formatRate writes a rate as parseRate reads it, with the shortest period that gives a whole number.
func formatRate(rate float64) string {
	if rate == 0 {
		return "none"
	}
	hourly := int64(math.Round(rate * 3600))
	switch {
	case hourly%3600 == 0:
		return strconv.FormatInt(hourly/3600, 10) + "/s"
	case hourly%60 == 0:
		return strconv.FormatInt(hourly/60, 10) + "/m"
	}
	return strconv.FormatInt(hourly, 10) + "/h"
}
