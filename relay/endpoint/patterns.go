package endpoint

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

const (
	maxPatterns = 1000
	maxPattern  = 1024 // the longest event type
)

// Patterns selects event types. Each is a whole type, or a prefix and a *.
type Patterns []string

// twoTypes finds dotted names with something other than a comma between them. A space
// alone is no sign of a mistake: GitLab has types such as "Push Hook".
var twoTypes = regexp.MustCompile(`\w\.[\w*]+[ ;|]+[\w-]+\.[\w*]`)

// ParsePatterns reads a list such as "order.*, user.created".
func ParsePatterns(text string) (Patterns, error) {
	items, err := splitList(text, maxPatterns)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		switch {
		case len(item) > maxPattern:
			return nil, fmt.Errorf("%.20q… is longer than any type: the limit is %d bytes", item, maxPattern)
		case !utf8.ValidString(item) || strings.ContainsFunc(item, unicode.IsControl):
			return nil, fmt.Errorf("%.40q holds a character that no type can: separate types with commas", item)
		case strings.ContainsAny(item[:1], `"'[`):
			// Taken literally it would match nothing, and every event would be skipped in silence.
			return nil, fmt.Errorf("%.40q starts with a quote or bracket: write the list bare, as in order.*,user.created", item)
		case twoTypes.MatchString(item):
			return nil, fmt.Errorf("%.40q looks like two types: separate them with a comma, or if it is one, match its start with a *", item)
		case strings.Contains(strings.TrimSuffix(item, "*"), "*"):
			return nil, fmt.Errorf("%.40q has a * before its end: a * can only end a pattern, as in order.*", item)
		}
	}
	return items, nil
}

// Match reports whether any pattern selects the type. Letter case counts.
func (ps Patterns) Match(eventType string) bool {
	for _, p := range ps {
		prefix, wild := strings.CutSuffix(p, "*")
		// The relay's own events go only to those who ask for them.
		wild = wild && (strings.HasPrefix(prefix, "outbox.") || !event.ForOperators(eventType))
		if p == eventType || wild && strings.HasPrefix(eventType, prefix) {
			return true
		}
	}
	return false
}

// String returns the list as ParsePatterns reads it.
func (ps Patterns) String() string {
	return strings.Join(ps, ",")
}
