package terminal

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		`{"city": "Köln 🚚", "a": "\n"}`: `{"city": "Köln 🚚", "a": "\n"}`,
		"\x1b[2J\r\n\x7f":               `\x1b[2J\r\n\x7f`,
		"\u009b \u202e":                 `\u009b \u202e`,
		"\x9b\ufffd":                    `\x9b` + "\ufffd",
	} {
		require.Equal(t, want, Escape(text))
	}
	require.Equal(t, "a\n\\tb", Escape("a\n\tb", '\n'))
}

func TestCut(t *testing.T) {
	require.Equal(t, "é", Cut("éé", 3))
	require.Equal(t, "éé", Cut("éé", 4))
	require.Empty(t, Cut("\x80\x80", 1))
}
