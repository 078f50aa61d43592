package relay

import (
	"testing"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestLagIsNeverUnderstatedHoweverLongTheStall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 5*maxWALSamples).Draw(t, "seconds")
		confirmed := rapid.IntRange(0, n).Draw(t, "confirmed")
		var s walSamples
		for i := 1; i <= n; i++ {
			s.add(pglogrepl.LSN(i), time.Unix(int64(i), 0))
		}
		require.LessOrEqual(t, len(s), maxWALSamples)
		lag, exact := s.lag(pglogrepl.LSN(confirmed), time.Unix(int64(n+1), 0)), time.Duration(n-confirmed)*time.Second
		if n <= maxWALSamples || confirmed == 0 || confirmed == n {
			require.Equal(t, exact, lag)
		}
		require.GreaterOrEqual(t, lag, exact)
	})
}
