package endpoint

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// ParseKeyword returns the choice that text spells, in any letter case.
func ParseKeyword[T ~string](text string, choices ...T) (T, error) {
	word := T(strings.ToLower(strings.TrimSpace(text)))
	if !slices.Contains(choices, word) {
		return "", fmt.Errorf("%.20q is not a choice: use one of %q", text, choices)
	}
	return word, nil
}

// ParseCount reads a whole number from 1 to most.
func ParseCount(text string, most int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("%.20q is not a whole number from 1 to %d", text, most)
	}
	return n, nil
}

var leadingDays = regexp.MustCompile(`^(\d{1,4}(?:\.\d+)?)d(\d.*)?$`)

// ParseDuration reads a duration from least to most. It takes Go's units, and d for days.
func ParseDuration(text string, least, most time.Duration) (time.Duration, error) {
	var days float64
	rest := strings.ToLower(strings.TrimSpace(text))
	if m := leadingDays.FindStringSubmatch(rest); m != nil {
		days, _ = strconv.ParseFloat(m[1], 64) // the pattern has checked it
		rest = "0s" + m[2]
	}
	d, err := time.ParseDuration(rest)
	if err != nil {
		return 0, fmt.Errorf("%.20q is not a duration: write a number and a unit (ms, s, m, h or d), such as 30s", text)
	}
	// An overflow turns negative, and so is out of range too.
	d += time.Duration(days * float64(day))
	if d < least || d > most {
		return 0, fmt.Errorf("%.20q is out of range: use %s to %s", text, FormatDuration(least), FormatDuration(most))
	}
	return d, nil
}

// FormatDuration writes d as ParseDuration reads it, in one unit where it can.
func FormatDuration(d time.Duration) string {
	switch {
	case d > day && d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d > 0 && d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d > 0 && d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return d.String()
}

// splitList returns the trimmed items between commas. One last comma is allowed.
func splitList(text string, most int) ([]string, error) {
	items := strings.Split(strings.TrimSuffix(strings.TrimSpace(text), ","), ",")
	if len(items) > most {
		return nil, fmt.Errorf("has %d items: the limit is %d", len(items), most)
	}
	for i, item := range items {
		if items[i] = strings.TrimSpace(item); items[i] == "" {
			return nil, fmt.Errorf("item %d of the list is empty: fill it in, or remove its comma", i+1)
		}
	}
	return items, nil
}

// tooLong does not quote the text, which may be secret.
func tooLong(text string, most int) error {
	return fmt.Errorf("is %d bytes long: the limit is %d", len(text), most)
}
