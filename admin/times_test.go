package admin

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func TestParseTime(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03-01T12:00:00Z":      "2026-03-01T12:00:00Z",
		"2026-03-01t12:00:00.5z\n":  "2026-03-01T12:00:00.5Z",
		"2026-03-01T12:00+05:30":    "2026-03-01T06:30:00Z",
		"2026-03-01 12:00:00.25-08": "2026-03-01T20:00:00.25Z",
		"2026-03-01":                "2026-03-01T00:00:00Z",
		"2h":                        "2026-03-04T10:00:00Z",
		" 3D ":                      "2026-03-01T12:00:00Z",
	} {
		got, err := ParseTime("since", text, noon)
		require.NoError(t, err, text)
		require.Equal(t, want, got.UTC().Format(time.RFC3339Nano), text)
	}
	for _, text := range []string{"yesterday", "2026-03-01T12:00:00", "2026-02-30", "0001-01-01", "-2h", "2"} {
		_, err := ParseTime("since", text, noon)
		require.ErrorContains(t, err, "since: ", text)
	}
}

// The zero time stands for a flag that was not given.
func FuzzParseTime(f *testing.F) {
	f.Add("0001-01-01T01:00:00+01:00")
	f.Add("1d12h")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseTime("since", "0"+text, noon)
		require.Equal(t, err != nil, got.IsZero())
	})
}
