package ui

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzOnlyASignedTokenOpens(f *testing.F) {
	key, now := Key("key"), time.Unix(1e9, 0)
	good := key.Sign("session", now.Add(time.Second))
	for _, token := range []string{
		good, "", "..", good + ".", good[1:], strings.Replace(good, ".1", ".2", 1),
		key.Sign("session", now), Key("other").Sign("session", now.Add(time.Second)), key.forNotices().Sign("session", now.Add(time.Second)),
	} {
		f.Add(token)
	}
	f.Fuzz(func(t *testing.T, token string) {
		text, ok := key.Open(token, now)
		require.Equal(t, token == good, ok)
		require.Equal(t, ok, text == "session")
	})
}

func FuzzClippedTextIsShortAndPlain(f *testing.F) {
	for _, text := range []string{"", "aéééééé", "pay\u202egnp.exe", "\x1b[2J\x00", "\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		clipped := Clip(8, text)
		require.True(t, utf8.ValidString(clipped))
		require.LessOrEqual(t, utf8.RuneCountInString(clipped), 9)
		require.False(t, strings.ContainsAny(clipped, "\u202e\x1b\x00"))
	})
}

func TestPrettyChangesOnlySpace(t *testing.T) {
	assert.Equal(t, "{\n  \"b\": 12345678901234567890.10,\n  \"a\": \"<\"\n}", pretty(`{"b":12345678901234567890.10,"a":"<"}`))
	deep := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	for _, text := range []string{`{"cut": "sho`, "not JSON", deep} {
		assert.Equal(t, text, pretty(text))
	}
}
