package config

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.uber.org/zap/zapcore"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

const (
	maxLabel     = 128
	maxRetention = 3650 * 24 * time.Hour
	forever      = "forever"
)

// items splits a list at commas, spaces and line ends.
func items(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// The length leaves room for the publication's name, and for the slot's unless the database's OID has ten digits.
var schemaName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,39}$`)

func parseSchema(text string) (string, error) {
	name := strings.ToLower(text) // as Postgres does with a name that is not quoted
	if !schemaName.MatchString(name) {
		return "", fmt.Errorf("%.50q is not a usable name: use up to 40 letters, digits and underscores, with no digit first", text)
	}
	if strings.HasPrefix(name, "pg_") {
		return "", fmt.Errorf("%q starts with pg_, which Postgres reserves: choose another name", text)
	}
	return name, nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "on", "1":
		return true, nil
	case "false", "f", "no", "n", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%.20q is not a choice: use true or false", text)
}

func parseOptionalKeyword(text string, choices ...string) (string, error) {
	if text == "" {
		return "", nil
	}
	return endpoint.ParseKeyword(text, choices...)
}

func parseLevel(text string) (zapcore.Level, error) {
	if strings.EqualFold(text, "warning") {
		return zapcore.WarnLevel, nil
	}
	name, err := endpoint.ParseKeyword(text, "debug", "info", "warn", "error")
	if err != nil {
		return 0, err
	}
	return zapcore.ParseLevel(name)
}

func checkLabel(text string) error {
	if len(text) > maxLabel || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("must be one line of text, at most %d bytes long", maxLabel)
	}
	return nil
}

// parseRetention returns 0 for forever. A typed 0 is refused: it could as well mean "keep nothing".
func parseRetention(text string) (time.Duration, error) {
	if strings.EqualFold(text, forever) {
		return 0, nil
	}
	d, err := endpoint.ParseDuration(text, time.Second, maxRetention)
	if err != nil {
		return 0, fmt.Errorf("%w, or %s", err, forever)
	}
	return d, nil
}

func formatRetention(d time.Duration) string {
	if d == 0 {
		return forever
	}
	return endpoint.FormatDuration(d)
}
