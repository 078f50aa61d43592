//go:build slow

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// These tests move 200 MB, of which the relay may hold far less than all. The benchmark has the figures.
const (
	bulkEvents   = 10_000
	bulkMemoryKB = 100_000
	insertBulk   = `INSERT INTO outbox.events (id, type, key, payload)
		SELECT n, 'test', n, json_build_array(repeat('x', 20000)) FROM generate_series(1, 10000) n`
)

func requireBoundedMemory(t *testing.T, relay *harness.Relay) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", relay.Pid()))
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var peak int
	_, err = fmt.Sscan(rest, &peak)
	require.NoError(t, err)
	require.Less(t, peak, bulkMemoryKB)
}

// countArrivals points the world at a receiver that keeps no bodies. It calls
// each with the number of different events so far.
func countArrivals(w *harness.World, each func(events int)) (totals func() (events, requests int)) {
	var mu sync.Mutex
	seen, requests := map[string]bool{}, 0
	w.Set("OUTBOX_ENDPOINT_URL=" + harness.Serve(w.T, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		mu.Lock()
		defer mu.Unlock()
		seen[r.Header.Get("Webhook-Id")] = true
		requests++
		each(len(seen))
	}))
	return func() (int, int) {
		mu.Lock()
		defer mu.Unlock()
		return len(seen), requests
	}
}

func TestHugeTransactionResumesWhereItWasKilled(t *testing.T) {
	w := harness.NewAlone(t, nil)
	halfway, killed := make(chan struct{}), make(chan struct{})
	pause := sync.OnceFunc(func() {
		close(halfway)
		<-killed
	})
	totals := countArrivals(w, func(events int) {
		if events == bulkEvents/2 {
			pause()
		}
	})
	relay := w.Run()
	w.Exec(insertBulk + `; TRUNCATE outbox.events`)
	select {
	case <-halfway:
	case <-harness.Context(t).Done():
		t.Error("gave up waiting for half of the events")
	}
	requireBoundedMemory(t, relay)
	relay.Kill()
	close(killed)

	relay = w.Run()
	w.Quiesce()
	requireBoundedMemory(t, relay)
	events, requests := totals()
	require.Equal(t, bulkEvents, events)
	require.Less(t, requests-events, bulkEvents/10, "repeats")
}

func TestStoredBacklogIsNotLoadedWhole(t *testing.T) {
	w := harness.NewAlone(t, nil)
	totals := countArrivals(w, func(int) {})
	w.Run().Stop()
	relay := w.Run("OUTBOX_ENDPOINT_URL=", "OUTBOX_ENDPOINT_SECRET=")
	w.Exec(insertBulk)
	w.Settle()
	require.Equal(t, bulkEvents, harness.Value[int](w, `SELECT pending FROM outbox.status`))
	requireBoundedMemory(t, relay)
	relay.Stop()

	relay = w.Run()
	w.Quiesce()
	requireBoundedMemory(t, relay)
	events, _ := totals()
	require.Equal(t, bulkEvents, events)
}
