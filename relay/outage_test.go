package relay

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAnHourOfWaitingIsAFewLines(t *testing.T) {
	for name, c := range map[string]struct {
		reason func(try int) string
		lines  int
	}{
		"the port varies":      {func(try int) string { return fmt.Sprintf("read tcp 10.0.0.1:%d: connection reset", 9000+try) }, 12},
		"two causes alternate": {func(try int) string { return []string{"refused", "starting up"}[try%2] }, 2 + 58},
		"every text differs":   {func(try int) string { return strings.Repeat("x", try) }, mostCauses + 59},
	} {
		var o outage
		lines, began := 0, time.Now()
		for try := range int(time.Hour / lastRetry) {
			if o.isNews(c.reason(try), began.Add(time.Duration(try)*lastRetry)) {
				lines++
			}
		}
		require.Equal(t, c.lines, lines, name)
	}
}
