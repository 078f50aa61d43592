package relay

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyAFilterThatTakesMostOfTheTimeIsNamed(t *testing.T) {
	warnings := func(took time.Duration) (n int) {
		var f filterTime
		start := time.Now()
		for i := range 800 {
			if f.add(start.Add(time.Duration(i)*10*time.Millisecond), took) {
				n++
			}
		}
		return n
	}
	require.Zero(t, warnings(4*time.Millisecond))
	require.Equal(t, 2, warnings(9*time.Millisecond))
}
