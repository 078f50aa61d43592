package digest

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestAnHourOfFailuresIsALineAMinuteAndLosesNoCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		log := Wrap(zap.New(core))
		const failures = 35_990
		for i := range failures {
			log.Warn("failed", zap.String("endpoint", fmt.Sprint("e", i%50)), zap.String("error", fmt.Sprint("port ", i)))
			log.Debug("below the level")
			time.Sleep(100 * time.Millisecond)
		}
		require.NoError(t, log.Sync())

		lines := logs.All()
		require.Len(t, lines, mostLines+61)
		total := int64(mostLines)
		for _, line := range lines[mostLines:] {
			total += line.ContextMap()["times"].(int64)
			require.EqualValues(t, 50, line.ContextMap()["endpoints"])
			require.Len(t, line.ContextMap()["among"], mostNames)
		}
		require.EqualValues(t, failures, total)
	})
}

func TestNewsIsWrittenAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		log := Wrap(zap.New(core))
		for range 100 {
			log.Warn("failed", zap.String("endpoint", "noisy"))
		}
		log.Warn("failed", zap.String("endpoint", "quiet"))
		log.Warn("failed", zap.String("endpoint", "quiet"), zap.String("reason", "another"))
		log.Error("dead", zap.String("endpoint", "noisy"))
		require.Len(t, logs.TakeAll(), 4)

		time.Sleep(soon + time.Second)
		summary := logs.TakeAll()
		require.Len(t, summary, 1)
		require.EqualValues(t, 99, summary[0].ContextMap()["times"])
		time.Sleep(2 * period)
		log.Warn("failed", zap.String("endpoint", "noisy"))
		require.Len(t, logs.TakeAll(), 1, "after a quiet period it is news again")
		require.NoError(t, log.Sync())
	})
}
