package demo

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		`{"city": "Köln", "a": "\n"}`:   `{"city": "Köln", "a": "\n"}`,
		"\x1b[2J\r\n\x7f":               `\x1b[2J\r\n\x7f`,
		"\u009b \u202e":                 `\u009b \u202e`,
		"\x9b":                          "\ufffd",
		strings.Repeat("é", maxShown+1): strings.Repeat("é", maxShown/2) + "... (4002 bytes in all)",
	} {
		require.Equal(t, want, printable(text))
	}
}
