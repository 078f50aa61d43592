package listen

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzNothingPrintedSteersATerminal(f *testing.F) {
	for _, seed := range []string{"\x1b[2J\a", "\u009b2J\x7f", "\x9b\xff", "a\rb\u202e\U000e0001", "\n12:00:00  verified\n  cause (x): y", strings.Repeat("€", maxBody)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rec := &record{Path: text, ID: text, Type: text, Error: text, Causes: causef("x", "%s", text), Headers: map[string]string{text: text}}
		rec.setBody([]byte(text))
		line, err := rec.jsonLine()
		require.NoError(t, err)
		for _, printed := range []string{rec.text(false), rec.text(true), line} {
			require.True(t, utf8.ValidString(printed))
			require.NotContains(t, strings.Map(func(r rune) rune {
				if r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
					return 0
				}
				return r
			}, printed), "\x00")
		}
		for _, senders := range strings.Split(rec.text(true), "\n")[3:] {
			require.True(t, senders == "" || strings.HasPrefix(senders, "    "), senders)
		}

		var read record
		require.Equal(t, 1, strings.Count(line, "\n"))
		require.NoError(t, json.Unmarshal([]byte(line), &read))
		if read.Binary != nil {
			read.Body = string(read.Binary)
		}
		require.Equal(t, text, read.Body)
	})
}

func TestALongBodyIsCutBetweenCharactersUnlessVerbose(t *testing.T) {
	rec := &record{Body: strings.Repeat("€", maxBody)}
	require.Contains(t, rec.text(false), "€\n  12288 bytes in all")
	require.Contains(t, rec.text(true), rec.Body)
}

func TestArrivalsAreCountedInBoundedMemory(t *testing.T) {
	var a arrivals
	for i := range 3 * remembered {
		a.add(strconv.Itoa(i), nil)
		if i%(remembered/2) == 0 {
			require.Equal(t, i/(remembered/2)+1, a.add("again", nil))
		}
	}
	require.LessOrEqual(t, len(a.newer)+len(a.older), 2*remembered)
	require.Equal(t, []int{1, 1, 2}, []int{a.add("", []byte("a")), a.add("", []byte("b")), a.add("", []byte("a"))})
}
