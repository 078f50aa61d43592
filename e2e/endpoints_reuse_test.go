//go:build slow

package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestNameThatIsUsedAgainInheritsNothing(t *testing.T) {
	t.Parallel()
	for _, stopped := range []bool{false, true} {
		t.Run(fmt.Sprint("stopped=", stopped), func(t *testing.T) {
			w := harness.New(t)
			w.OnlyStored()
			acme := w.AddEndpoint("shop", "--tenant", "acme", "--concurrency", "1")
			bystander := w.AddEndpoint("bystander", "--tenant", "acme", "--paused")
			r := w.Run("OUTBOX_SHUTDOWN_TIMEOUT=0s")
			// One delivery is in flight, thousands are parked with and without keys, and the last may be unread.
			release := make(chan struct{})
			acme.Answer(func(req *harness.Request, _ http.Header) int {
				select {
				case <-release:
				case <-req.Gone:
				}
				return http.StatusServiceUnavailable
			})
			w.InsertFor("acme", "test", "in-flight")
			acme.AwaitArrival("in-flight", 1)
			w.Exec(`INSERT INTO outbox.events (type, tenant, key, payload) SELECT 'test', 'acme', nullif(i % 5, 0), '{}' FROM generate_series(1, 2100) i`)
			w.Settle()
			w.Exec(`UPDATE outbox.deliveries SET state = 'dead', dead_since = now(), next_attempt_at = NULL
				WHERE endpoint = 'shop' AND seq IS NULL AND parcel % 7 = 0 AND event_id <> 'in-flight'`)
			if stopped {
				r.Stop()
			}
			w.InsertFor("acme", "test", "unread")

			require.Regexp(t, `"deliveries": 210[12]`, w.Must("endpoints", "remove", "shop", "--json"))
			globex := w.AddEndpoint("shop", "--tenant", "globex")
			close(release)
			if stopped {
				w.Run()
			}
			w.InsertFor("acme", "test", "acmes")
			w.InsertFor("globex", "test", "own")
			globex.Await("own")
			w.Must("endpoints", "resume", "bystander")
			bystander.AwaitCount(2103)
			requireGot(w, globex, "own")
			rescan(w)
			requireGot(w, globex, "own")
			require.Zero(t, harness.Value[int](w, `SELECT (SELECT count(*) FROM outbox.deliveries) + (SELECT count(*) FROM outbox.parcels)`))
		})
	}
}
