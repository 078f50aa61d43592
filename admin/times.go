package admin

import (
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// timeLayouts are RFC 3339, how psql prints a time, and a date. A time of day needs its zone.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z07", time.DateOnly}

// ParseTime reads a time, a date in UTC, or an age such as 2h or 3d. Empty text is the zero time.
func ParseTime(field, text string, now time.Time) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1)); err == nil && t.Year() > 1 {
			return t, nil
		}
	}
	if age, err := endpoint.ParseDuration(text, 0, 9999*24*time.Hour); err == nil {
		return now.Add(-age), nil
	}
	return time.Time{}, invalid(field, "%.40q is not a time with a zone (2026-03-01T12:00:00Z), a date (2026-03-01) or an age (2h, 3d)", text)
}

func moment(t time.Time) string { return t.UTC().Format(time.RFC3339) }
