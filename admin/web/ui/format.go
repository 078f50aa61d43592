package ui

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// formats are the templates' functions. Each returns plain text, which the templates escape.
func formats() template.FuncMap {
	return template.FuncMap{
		"ago": func(t time.Time) string { return Ago(t, time.Now()) }, "stamp": Stamp,
		"iso":   func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) },
		"count": humanize.Comma, "millis": Millis, "clip": Clip, "pretty": pretty, "sentence": Sentence,
		"statusText": http.StatusText, "tone": tone,
		"words": func(code string) string { return strings.ReplaceAll(code, "_", " ") },
		// The odd parts were between backticks.
		"codeParts": func(text string) []string { return strings.Split(text, "`") },
		"odd":       func(i int) bool { return i%2 == 1 },
		"list":      func(texts ...string) []string { return texts },
	}
}

// Stamp is a time in UTC, to the second.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// Ago is a time as its distance from now, such as "5 min ago" or "in 2 h".
func Ago(t, now time.Time) string {
	d, text := now.Sub(t).Abs(), ""
	switch {
	case d < 2*time.Second:
		return "just now"
	case d < time.Minute:
		text = fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		text = fmt.Sprintf("%d min", d/time.Minute)
	case d < 48*time.Hour:
		text = fmt.Sprintf("%d h", d/time.Hour)
	case d < 100*24*time.Hour:
		text = fmt.Sprintf("%d days", d/(24*time.Hour))
	default:
		return t.UTC().Format(time.DateOnly)
	}
	if t.After(now) {
		return "in " + text
	}
	return text + " ago"
}

// AtLeast shows a count that stopped at most.
func AtLeast(n, most int64) string {
	if n >= most {
		return humanize.Comma(most) + "+"
	}
	return humanize.Comma(n)
}

// Millis is a duration for people.
func Millis(ms int) string {
	switch {
	case ms < 1:
		return "<1 ms"
	case ms < 1000:
		return fmt.Sprintf("%d ms", ms)
	}
	return humanize.FtoaWithDigits(float64(ms)/1000, 1) + " s"
}

// Clip shortens text to at most this many bytes and an ellipsis. It also makes visible the
// characters that could hide or reorder what is around them.
func Clip(most int, text string) string {
	if len(text) > most {
		for most > 0 && !utf8.RuneStart(text[most]) {
			most--
		}
		text = text[:most] + "…"
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) || unicode.IsControl(r) && !unicode.IsSpace(r) {
			return utf8.RuneError
		}
		return r
	}, text)
}

// Sentence gives a message a full stop, and a capital unless it starts with a name such as a field's.
func Sentence(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsFunc(word, func(r rune) bool { return (r < 'a' || r > 'z') && r != '\'' }) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if !strings.ContainsAny(text[len(text)-1:], ".;?") {
		text += "."
	}
	return text
}

// maxShown is how much of a payload a page holds.
const maxShown = 64 << 10

// pretty indents JSON, and leaves other text as it is. Numbers and the order of keys survive.
func pretty(text string) string {
	var indented bytes.Buffer
	// Indentation grows with the square of the depth.
	if len(text) <= maxShown && depth(text) <= 32 && json.Indent(&indented, []byte(text), "", "  ") == nil {
		return Clip(4*maxShown, indented.String())
	}
	return Clip(maxShown, text)
}

// depth is how deep JSON nests.
func depth(text string) (deepest int) {
	tokens := json.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	for level := 0; ; deepest = max(deepest, level) {
		switch token, err := tokens.Token(); {
		case err != nil:
			return deepest
		case token == json.Delim('[') || token == json.Delim('{'):
			level++
		case token == json.Delim(']') || token == json.Delim('}'):
			level--
		}
	}
}

// tone is the colour of a state or a verdict.
func tone(state string) string {
	switch state {
	case "active", "delivered":
		return "good"
	case "paused", "pending":
		return "warn"
	case "disabled", "dead", "failing", "blocked":
		return "bad"
	}
	return "plain"
}
