package endpoint

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestParseSchedule(t *testing.T) {
	for text, want := range map[string]Schedule{
		"50ms, 1m30s,1.5d,1d12h": {50 * time.Millisecond, 90 * time.Second, 36 * time.Hour, 36 * time.Hour},
		" Slack":                 {0, time.Minute, 5 * time.Minute},
		"NONE":                   nil,
		"github":                 nil,
	} {
		got, err := parseSchedule(text)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for name, total := range map[string]string{
		"standard": "75h35m5s", "svix": "27h35m5s", "stripe": "71h36m0s", "shopify": "4h0m0s", "gitlab": "0s", "gitlab-token": "0s",
	} {
		s, err := parseSchedule(name)
		require.NoError(t, err)
		var sum time.Duration
		for _, wait := range s {
			sum += wait
		}
		require.Equal(t, total, sum.String(), name)
	}
	for _, text := range []string{
		"", "5", "-1s", "1d-1h", "1s,,2s", "1s 2s", "31d", "1w", "none,1s", "9999d2562047h", strings.Repeat("1s,", maxRetries+1),
	} {
		_, err := parseSchedule(text)
		require.Error(t, err, "%.20q", text)
	}
}

func TestDelayIsNeverShortened(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := Schedule{0, time.Second, time.Hour}
	jittered := false
	for range 1000 {
		failures, retryAfter := 1+random.IntN(len(s)), time.Duration(random.IntN(3))*time.Minute
		least := max(s[failures-1], retryAfter)
		delay, ok := s.Delay(failures, retryAfter)
		require.True(t, ok)
		require.GreaterOrEqual(t, delay, least)
		require.LessOrEqual(t, delay, least+least/5)
		jittered = jittered || delay > least
	}
	require.True(t, jittered)

	delay, _ := s.Delay(1, math.MaxInt64)
	require.EqualValues(t, math.MaxInt64, delay)
}

func TestScheduleRunsOut(t *testing.T) {
	_, ok := Schedule{time.Second}.Delay(2, time.Minute)
	require.False(t, ok)
	_, ok = Schedule{}.Delay(1, 0)
	require.False(t, ok)
}

func FuzzSchedule(f *testing.F) {
	f.Add("1s, 1.5d,2d3h,0")
	f.Add("stripe")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseSchedule(text)
		if err != nil {
			return
		}
		again, err := parseSchedule(s.String())
		require.NoError(t, err)
		require.Equal(t, s, again)
	})
}
