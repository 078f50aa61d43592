//go:build slow

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/signer"
)

func TestDatabaseLoginAndAdminTokenRotateUnderLoad(t *testing.T) {
	w := harness.New(t)
	old, next := newLogin(w, "old", "SUPERUSER"), newLogin(w, "next", "SUPERUSER")
	w.Migrate()
	leaderFiles, standbyFiles := mountSecrets(t, "DATABASE_URL="+old.url, "ADMIN_TOKEN="+harness.AdminToken), mountSecrets(t, "DATABASE_URL="+old.url)
	w.Set("OUTBOX_ENDPOINT_TIMEOUT=5m", "OUTBOX_SHUTDOWN_TIMEOUT=5m")
	leader := w.RunAdmin(leaderFiles.env...)
	status := func(token string) int { return leader.Call(t, token, "GET", "/api/v1/status", "").Status }
	standby := w.Start(standbyFiles.env...)
	standby.AwaitLog("standing by")
	epoch, release := leaderEpoch(w), w.Receiver.Hold("hung")
	w.Insert("", "hung")

	leaderFiles.update("DATABASE_URL=" + strings.Replace(next.url, ":password@", ":MARKER@", 1))
	standbyFiles.update("DATABASE_URL=" + strings.Replace(next.url, "/"+w.Database, "/postgres", 1))
	leader.AwaitLog("password authentication failed")
	standby.AwaitLog("does not lead to this relay's outbox")
	require.Equal(t, http.StatusOK, status(harness.AdminToken))
	// The refused URL does not hold back the token.
	leaderFiles.update("ADMIN_TOKEN=next-" + harness.AdminToken)
	leader.AwaitLog(reloaded)
	require.Equal(t, http.StatusUnauthorized, status(harness.AdminToken))

	writer := startWriting(w, "")
	defer watchReadiness(t, leader.Relay)()
	defer watchReadiness(t, standby)()
	leaderFiles.update("DATABASE_URL=" + next.url)
	standbyFiles.update("DATABASE_URL=" + next.url)
	leader.AwaitLogs(reloaded, 2)
	require.Equal(t, http.StatusOK, status("next-"+harness.AdminToken))
	w.Receiver.AwaitCount(writer.committed() + 400) // over a second's worth, so the watcher has seen the change
	release()
	leader.AwaitLogs(`"streaming"`, 2)
	w.Until(`SELECT count(*) = 0 FROM pg_stat_activity WHERE usename = $1`, old.name)
	requireEachOnce(w, append(writer.stop(), "hung")...)

	requireLeader(w, leader.Relay)
	require.Equal(t, epoch+1, leaderEpoch(w))
	for _, unwanted := range []string{"MARKER", `"waiting"`} {
		require.NotContains(t, leader.Log()+standby.Log(), unwanted)
	}
}

func TestPausesAndUpdatesUnderLoadKeepAKeysOrder(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	r := w.AddEndpoint("shop")
	w.Run()
	writer := startWriting(w, "")
	for i := range 6 {
		w.Must("endpoints", "pause", "shop")
		w.Until(`SELECT pending > 0 FROM outbox.status`)
		w.Must("endpoints", "resume", "shop")
		r.AwaitCount(len(r.Accepted()) + 2)
		w.Must("endpoints", "update", "shop", "--concurrency", fmt.Sprint(i+2))
	}
	all := writer.stop()
	requireGot(w, r, all...)
	require.Equal(t, all, r.Accepted())
}

func TestEveryDialectRotatesWithNoFailedDelivery(t *testing.T) {
	for _, d := range signer.Dialects() {
		t.Run(string(d), func(t *testing.T) {
			w := harness.New(t)
			w.Migrate()
			old, next := w.Must("keygen", "--dialect", string(d)), w.Must("keygen", "--dialect", string(d))
			r := newDialectReceiver(w, d, nil)
			deliver := func(id string) {
				w.Insert("", id)
				require.Equal(t, id, r.next().ID)
			}

			r.accept(old)
			relay := w.Run("OUTBOX_ENDPOINT_SECRET="+next, "OUTBOX_ENDPOINT_PREVIOUS_SECRET="+old)
			deliver("receiver-unchanged")
			if d.SignsWithEverySecret() {
				r.accept(next)
			} else {
				relay.AwaitLog("OUTBOX_ENDPOINT_SECRET is not used yet")
				r.accept(next, old)
			}
			deliver("receiver-updated")
			relay.Stop()

			r.accept(next)
			w.Run("OUTBOX_ENDPOINT_SECRET=" + next)
			deliver("grace-over")
			w.Settle()
			require.Equal(t, []int{200, 200, 200}, harness.Values[int](w, `SELECT status_code FROM outbox.attempts`))
		})
	}
}

func TestCleanStopsUnderLoadRepeatNothing(t *testing.T) {
	w := harness.New(t)
	relay := w.Run()
	const events = 12_000
	w.Exec(`INSERT INTO outbox.events (type, key, payload)
		SELECT 'test', CASE WHEN n % 2 = 0 THEN n % 50 END, '{}' FROM generate_series(1, $1::int) n`, events)
	for _, sent := range []int{1000, 4000, 7000} {
		w.Receiver.AwaitCount(sent)
		relay.Stop()
		relay = w.Run()
	}
	w.Quiesce()

	require.Equal(t, events, len(w.Receiver.Accepted()))
	require.Equal(t, events, len(w.Receiver.Requests()))
	require.Equal(t, events, harness.Value[int](w, `SELECT count(*) FROM outbox.attempts`))
}

func TestHotKeysKeepTheirOrderThroughFailures(t *testing.T) {
	w := harness.New(t)
	var inFlight sync.Map
	w.Receiver.Answer(func(r *harness.Request, _ http.Header) int {
		key, _, _ := strings.Cut(r.ID, "-")
		if _, busy := inFlight.LoadOrStore(key, true); busy {
			t.Errorf("%s arrived while its key had a request in flight", r.ID)
		}
		defer inFlight.Delete(key)
		if strings.HasSuffix(r.ID, "77") && r.Attempt == 1 {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	})
	w.Run("OUTBOX_ENDPOINT_RETRY=1ms", "OUTBOX_ENDPOINT_TIMEOUT=1h")
	const keys, each = 10, 500 // more than the relay holds in memory
	w.Exec(`INSERT INTO outbox.events (id, type, key, payload)
		SELECT key || '-' || n, 'test', key, '{}' FROM generate_series(1, $2::int) n, generate_series(1, $1::int) key ORDER BY n, key`, keys, each)
	w.Receiver.AwaitCount(keys * each)

	last := map[string]int{}
	for _, id := range w.Receiver.Accepted() {
		key, _, _ := strings.Cut(id, "-")
		last[key]++
		require.Equal(t, fmt.Sprint(key, "-", last[key]), id)
	}
}

// watchReadiness asks /readyz again and again, and fails the test unless it is always 200.
func watchReadiness(t *testing.T, r *harness.Relay) (stop func()) {
	lines, _ := logged(t, r, "serving probes and metrics")
	var stopped atomic.Bool
	var done sync.WaitGroup
	done.Go(func() {
		for tick := time.Tick(5 * time.Millisecond); !stopped.Load(); <-tick {
			res, err := http.Get("http://" + lines[0].Address + "/readyz")
			if !assert.NoError(t, err) {
				return
			}
			reason, _ := io.ReadAll(res.Body)
			_ = res.Body.Close()
			assert.Equal(t, http.StatusOK, res.StatusCode, "%s", reason)
		}
	})
	stop = func() {
		stopped.Store(true)
		done.Wait()
	}
	t.Cleanup(stop)
	return stop
}
