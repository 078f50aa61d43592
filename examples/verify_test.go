//go:build examples

package examples

import (
	"bytes"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestTamperedOrStaleRequestIsRefused(t *testing.T) {
	eachReceiver(t, func(t *testing.T, r *receiver) {
		// Catch a genuine request on its way.
		r.Run("OUTBOX_ENDPOINT_URL=" + r.Receiver.URL)
		r.Exec(`INSERT INTO outbox.events (id, type, payload) VALUES ('genuine', 'test', '{"total": 12.50}')`)
		genuine := r.Receiver.AwaitArrival("genuine", 1)

		for _, change := range [][2]string{{"12.50", "99.50"}, {": 12.50", ":12.5"}} {
			tampered := bytes.Replace(genuine.Body, []byte(change[0]), []byte(change[1]), 1)
			require.Equal(t, http.StatusUnauthorized, r.post(genuine.Header, tampered), change)
		}
		for _, name := range []string{"Webhook-Id", "Webhook-Timestamp", "Webhook-Signature"} {
			for _, value := range []string{"", "1", "v1,é"} {
				header := genuine.Header.Clone()
				header.Set(name, value)
				require.Equal(t, http.StatusUnauthorized, r.post(header, genuine.Body), "%s: %s", name, value)
			}
		}
		require.Equal(t, http.StatusUnauthorized, r.post(genuine.Header, nil))
		for _, skew := range []time.Duration{-7 * time.Minute, 7 * time.Minute} {
			require.Equal(t, http.StatusUnauthorized, r.post(r.sign("stale", time.Now().Add(skew), genuine.Body), genuine.Body), skew)
		}
		require.Zero(t, harness.Value[int](r.World, `SELECT count(*) FROM webhook_inbox`))

		require.Equal(t, http.StatusNoContent, r.post(genuine.Header, genuine.Body))
		require.Equal(t, http.StatusNoContent, r.post(r.sign("recent", time.Now().Add(-3*time.Minute), genuine.Body), genuine.Body))
		r.requireHandled("genuine", "recent")
	})
}

func TestRawBodyIsKeptUpToTheLargestPayload(t *testing.T) {
	eachReceiver(t, func(t *testing.T, r *receiver) {
		// During a rotation, the receiver's secret makes the second of two signatures.
		r.Run("OUTBOX_ENDPOINT_SECRET="+r.Must("keygen"), "OUTBOX_ENDPOINT_PREVIOUS_SECRET="+harness.Secret)
		r.Exec(`INSERT INTO outbox.events (id, type, payload) VALUES
			('spaced', 'test', '{ "total": 12.50,  "city": "Köln" }'), ('largest', 'test', json_build_array(repeat('x', (25 << 20) - 4)))`)
		r.awaitAnswer("spaced", http.StatusNoContent)
		r.awaitAnswer("largest", http.StatusNoContent)

		r.requireHandled("spaced", "largest")
		require.Equal(t, 2, harness.Value[int](r.World, `SELECT count(*) FROM webhook_inbox JOIN outbox.events e ON e.id = webhook_inbox.id COLLATE "C"
			WHERE right(convert_from(body, 'UTF8'), length(payload::text) + 1) = payload::text || '}'`))
	})
}

func TestOversizedBodyIsRefused(t *testing.T) {
	eachReceiver(t, func(t *testing.T, r *receiver) {
		body := bytes.Repeat([]byte(" "), 26<<20+1)
		// Django answers 400.
		require.Contains(t, []int{http.StatusRequestEntityTooLarge, http.StatusBadRequest}, r.post(r.sign("huge", time.Now(), body), body))
	})
}
