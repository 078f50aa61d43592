package listen

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/outbox-relay/outbox-relay/internal/terminal"
)

// The most bytes shown of a field, and of a body without --verbose.
const (
	maxField = 200
	maxBody  = 4 << 10
)

// printer writes records whole, and with nothing that a terminal would obey.
type printer struct {
	json, verbose bool

	mu  sync.Mutex
	out io.Writer
}

func (p *printer) print(rec *record) (err error) {
	var text string
	if !p.json {
		text = rec.text(p.verbose)
	} else if text, err = rec.jsonLine(); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err = io.WriteString(p.out, text)
	return err
}

// text indents the sender's lines deepest, so that none can pass for a verdict.
func (rec *record) text(verbose bool) string {
	var b strings.Builder
	line := func(indent int, text string) {
		b.WriteString(strings.Repeat(" ", indent) + terminal.Escape(text) + "\n")
	}

	line(0, rec.summary())
	if rec.Error != "" {
		line(2, "error: "+rec.Error)
	}
	for _, c := range rec.Causes {
		line(2, fmt.Sprintf("cause (%s): %s", c.Kind, c.Detail))
	}
	body := rec.Body
	if verbose {
		for _, name := range slices.Sorted(maps.Keys(rec.Headers)) {
			line(4, name+": "+rec.Headers[name])
		}
		line(0, "")
	} else {
		body = terminal.Cut(body, maxBody)
	}
	for text := range strings.Lines(body) {
		line(4, strings.TrimSuffix(text, "\n"))
	}
	if len(body) < len(rec.Body) {
		line(2, fmt.Sprintf("%d bytes in all: --verbose shows the rest", len(rec.Body)))
	}
	return b.String()
}

func (rec *record) summary() string {
	verdict := "REFUSED"
	if rec.Verified {
		verdict = "verified"
	}
	fields := []string{rec.Time.Format(time.TimeOnly), verdict, strconv.Itoa(rec.Status), rec.Method + " " + rec.Path, rec.Type, rec.ID}
	if rec.Arrival > 1 {
		fields = append(fields, fmt.Sprintf("arrival %d", rec.Arrival))
	}
	if rec.Challenge {
		fields = append(fields, "challenge answered")
	}
	for i, field := range fields {
		if len(field) > maxField {
			fields[i] = terminal.Cut(field, maxField) + "..."
		}
	}
	return strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), "  ")
}

// jsonLine escapes more than encoding/json, which lets C1 controls and bidi marks through.
func (rec *record) jsonLine() (string, error) {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(rec)
	return escapeRunes(b.String(), func(r rune) bool { return r != '\n' && !strconv.IsGraphic(r) }), err
}

// escapeRunes writes the chosen characters of JSON text as \u escapes.
func escapeRunes(text string, chosen func(rune) bool) string {
	escaped := make([]byte, 0, len(text))
	for _, r := range text {
		if !chosen(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return string(escaped)
}
