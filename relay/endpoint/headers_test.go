package endpoint

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/http/httpguts"
)

func TestHeaders(t *testing.T) {
	for text, want := range map[string]http.Header{
		"Authorization: Token a:b\nuser-agent: x/1": {"Authorization": {"Token a:b"}, "User-Agent": {"x/1"}},
		"Accept: a/b, c/d; q=0.5":                   {"Accept": {"a/b, c/d; q=0.5"}},
		"Links: https://a, https://b":               {"Links": {"https://a, https://b"}},
		`{"A": "env:prod, team:x", "b": "2"}`:       {"A": {"env:prod, team:x"}, "B": {"2"}},
	} {
		require.Equal(t, want, mustBuild(t, Settings{Headers: text}).Headers)
	}
}

func TestWrongHeadersAreNeverQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"A: MARK, B: 2":              "one header or two",
		"A: MARK;B:2":                "one header or two",
		"A: MARK B: 2":               "one header or two",
		`A: MARK\nB: 2`:              "one header or two",
		"A: 1\nBearer MARK":          "header 2 has no colon",
		"Bearer MARK:1":              "no valid name",
		"MARK:":                      "no value",
		"A: MARK\rB":                 "control character",
		`{"A": "MARK\r\nB: 2"}`:      "control character",
		"A: MARK\na: 2":              "repeats",
		`{"A": "MARK", "A": "2"}`:    "repeats",
		`{"MARK": 1}`:                "JSON object",
		`{"A": "MARK"} x`:            "JSON object",
		"webhook-signature: MARK":    "Webhook-Signature is reserved",
		"HOST: MARK":                 "Host is reserved",
		strings.Repeat("MARK", 5000): "limit",
	} {
		_, err := build(Settings{Headers: text})
		require.ErrorContains(t, err, want)
		require.NotContains(t, strings.ToUpper(err.Error()), "MARK")
	}
}

func FuzzHeaders(f *testing.F) {
	f.Add("A: 1\r\nB: 2")
	f.Add(`{"A": "1", "B": null}`)
	f.Fuzz(func(t *testing.T, text string) {
		e, err := build(Settings{Headers: text})
		if err != nil {
			return
		}
		for name := range e.Headers {
			require.True(t, httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(e.Headers.Get(name)))
			require.False(t, e.Reserves(name))
		}
	})
}
