package endpoint

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestRate(t *testing.T) {
	for text, want := range map[string]float64{"100/s": 100, "30 / Min": 0.5, "7200/h": 2, "None": 0} {
		rate, err := parseRate(text)
		require.NoError(t, err)
		require.Equal(t, want, rate)
	}
	for _, text := range []string{"100", "0/s", "-1/s", "0.5/s", "1/ms", "1/s/s", "/s", "NaN/s", "1000001/s"} {
		_, err := parseRate(text)
		require.ErrorContains(t, err, "none", text)
	}
}

func TestRateIsShownExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate, err := parseRate(fmt.Sprint(rapid.IntRange(1, maxRate).Draw(t, "n"), rapid.SampledFrom([]string{"/s", "/m", "/h"}).Draw(t, "period")))
		require.NoError(t, err)
		again, err := parseRate(formatRate(rate))
		require.NoError(t, err)
		require.Equal(t, rate, again)
	})
}
