// Package terminal makes other people's text safe to print.
package terminal

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Escape writes out control characters, those that reorder text, and bytes
// that are not UTF-8, as Go would quote them. It leaves the characters in keep.
func Escape(text string, keep ...rune) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) || slices.Contains(keep, r) {
			b.WriteString(text[:size])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return b.String()
}

// Cut shortens text to at most n bytes, without splitting a character.
func Cut(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for least := max(n-utf8.UTFMax, 0); n > least && !utf8.RuneStart(text[n]); {
		n--
	}
	return text[:n]
}
