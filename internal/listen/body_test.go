package listen

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestTheSignedFormOfABodyIsFound(t *testing.T) {
	for _, test := range []struct{ signed, received, form string }{
		{"a=1\n", "a=1", "with a final line break"},
		{"{}", "{}\r\n", "without the space or line break around it"},
		{"a\nb", "a\r\nb", "with LF line breaks"},
		{"a\r\nb", "a\nb", "with CRLF line breaks"},
		{"{}", "\uFEFF{}", "without its byte order mark"},
		{`["Köln"]`, `["KÃ¶ln"]`, "before its UTF-8 was read as Latin-1"},
		{`{"a":[1,"x, y"]}`, `{"a": [1, "x, y"]}`, "compact JSON"},
		{"{\"a\":1}\n", `{"a": 1}`, "compact JSON, and a final line break"},
		{"{\n  \"a\": [\n    1\n  ],\n  \"b\": {}\n}", `{"a":[1],"b":{}}`, "JSON indented by 2 spaces"},
		{`{"ö": "\ud83d\ude00"}`, `{"ö":"\ud83d\ude00"}`, "JSON with a space after commas and colons"},
		{`{"\u00f6":"\ud83d\ude00"}`, `{"ö":"😀"}`, "compact JSON, non-ASCII characters escaped"},
		{`["ö<\n"]`, `["\u00f6\u003c\n"]`, "compact JSON, no needless escapes"},
		{`["ö\u0026"]`, `["ö&"]`, "compact JSON, <, > and & escaped"},
		{`["\u00f6\/"]`, `["ö/"]`, "compact JSON, slashes and non-ASCII characters escaped"},
		{`[12.5,10,100,true]`, `[12.50,10.0,100,true]`, "compact JSON, no trailing zeros"},
		{`{"a":2,"a b":3,"b":1}`, `{"b":1,"a b":3,"a":2}`, "compact JSON, sorted keys"},
	} {
		form, _ := findSignedBody([]byte(test.received), func(body []byte) bool { return string(body) == test.signed })
		require.Equal(t, test.form, strings.TrimPrefix(form, "re-serialised as "), test.signed)
	}
}

func TestTheSearchOfALargeBodyIsBoundedAndSaysSo(t *testing.T) {
	for _, size := range []int{maxRewritten / 2, 2 * maxRewritten} {
		tried := 0
		_, exhausted := findSignedBody([]byte(`["`+strings.Repeat("x", size)+`"]`), func(body []byte) bool {
			tried += len(body)
			return false
		})
		require.False(t, exhausted)
		require.Less(t, tried, 3*maxWritten)
	}
}

// A style that changed a value would blame a serialiser for tampering.
func FuzzRewritingKeepsTheValue(f *testing.F) {
	for _, seed := range []string{payload, ` [1e999, -0.0, 1.005, {"":null,"a\"":"\\/"}, []] `, `"x"`, `{"a":`, strings.Repeat("[", 40) + strings.Repeat("]", 40)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		root, ok := parseJSON(body)
		if !ok || !utf8.Valid(body) {
			return
		}
		var compact bytes.Buffer
		require.NoError(t, json.Compact(&compact, body))
		require.Equal(t, compact.String(), string(style{layout: layouts[0]}.append(nil, root, 0)))
		var want any
		wantErr := json.Unmarshal(body, &want)
		for s := range styles() {
			var got any
			text := s.append(nil, root, 0)
			require.True(t, json.Valid(text), s)
			// Sorting may swap two spellings of one key.
			if wantErr == nil && !s.sorted {
				require.NoError(t, json.Unmarshal(text, &got))
				require.Equal(t, want, got, s)
			}
		}
	})
}
