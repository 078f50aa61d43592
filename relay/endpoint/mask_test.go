package endpoint

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMask(t *testing.T) {
	e := mustBuild(t, Settings{
		URL:     "https://alice:pa%26ss@receiver.test/api/T0KEN-in-path?v=1&key=a%2Bb%2Fc",
		Headers: "Authorization-2: Bearer tok3n\nX-Version: 2",
	})
	for text, want := range map[string]string{
		"Cannot POST /api/T0KEN-in-path?v=1&key=a%2Bb%2Fc.": "Cannot POST ***.",
		`{"path":"\/api\/T0KEN-in-path"}`:                   `{"path":"***"}`,
		"&#x2F;api&#x2F;T0KEN-in-path":                      "&#x2F;api&#x2F;***",
		"bad key a+b/c":                                     "bad key ***",
		`alice pa&ss pa\u0026ss pa&amp;ss`:                  "*** *** *** ***",
		"Basic YWxpY2U6cGEmc3M= or YWxpY2U6cGEmc3M=":        "*** or ***",
		"tok3n has expired":                                 "*** has expired",
		"expected " + testSecret:                            "expected ***",
		"api version 2 is gone, v=1":                        "api version 2 is gone, v=1",
		"":                                                  "",
	} {
		require.Equal(t, want, e.Mask(text, false))
	}
	require.Equal(t, "saw ***", e.Mask("saw Bearer tok", true))
	require.Equal(t, "saw Bearer", e.Mask("saw Bearer", false))
}
