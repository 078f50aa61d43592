package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/proxy"
)

func TestEveryFailureIsRecordedAndEndsInADeadDelivery(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		url           func(t *testing.T) string
		status, cause string
	}{
		"refusal": {status: "403 go away", cause: "403", url: func(t *testing.T) string {
			return harness.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(http.StatusForbidden)
				_, _ = io.WriteString(w, "go away")
			})
		}},
		"hang-up": {url: func(t *testing.T) string {
			p, err := proxy.Start("")
			require.NoError(t, err)
			t.Cleanup(p.Close)
			return "http://" + p.Addr()
		}},
		"untrusted certificate": {cause: "certificate", url: func(t *testing.T) string {
			server := httptest.NewUnstartedServer(nil)
			server.Config.ErrorLog = log.New(io.Discard, "", 0)
			server.StartTLS()
			t.Cleanup(server.Close)
			return server.URL
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := harness.New(t)
			relay := w.Run("OUTBOX_ENDPOINT_URL="+c.url(t), "OUTBOX_ENDPOINT_RETRY=10ms,10ms")
			w.Insert("k", "e")
			w.Until(`SELECT state = 'dead' AND attempts = 3 AND next_attempt_at IS NULL AND last_error <> '' FROM outbox.deliveries`)
			relay.AwaitLog("delivery is dead")
			require.Contains(t, harness.Value[string](w, `SELECT last_error FROM outbox.deliveries`), c.cause)
			require.Equal(t, []string{"1:" + c.status, "2:" + c.status, "3:" + c.status}, harness.Values[string](w,
				`SELECT attempt || ':' || concat_ws(' ', status_code, response) FROM outbox.attempts WHERE error <> '' ORDER BY started_at`))

			// It is sent again from the relay's own copy.
			relay.Stop()
			w.Exec(`DELETE FROM outbox.events`)
			w.Run()
			w.Must("replay", "--endpoint", "default", "--dead")
			w.Receiver.Await("e")
			w.Until(`SELECT attempt = 4 FROM outbox.attempts WHERE status_code = 200`)
			require.Zero(t, harness.Value[int](w, `SELECT (SELECT count(*) FROM outbox.deliveries) + (SELECT count(*) FROM outbox.parcels)`))
		})
	}
}

func TestRetryAfterLengthensTheWaitUpToACap(t *testing.T) {
	w := harness.New(t)
	cases := map[string]struct {
		value string
		wait  time.Duration
	}{
		"seconds":  {"7200", 2 * time.Hour},
		"date":     {time.Now().Add(3*time.Hour + harness.Patience).UTC().Format(http.TimeFormat), 3 * time.Hour},
		"shorter":  {"1", time.Hour},
		"past":     {"Wed, 21 Oct 2015 07:28:00 GMT", time.Hour},
		"negative": {"-5", time.Hour},
		"junk":     {"soon", time.Hour},
		"huge":     {"99999999999999999999", 24 * time.Hour},
	}
	w.Receiver.Answer(func(r *harness.Request, header http.Header) int {
		header.Set("Retry-After", cases[r.ID].value)
		return http.StatusTooManyRequests
	})
	w.Run("OUTBOX_ENDPOINT_RETRY=1h")
	for id := range cases {
		w.Insert("", id)
	}
	w.Until(`SELECT count(*) = $1 FROM outbox.attempts`, len(cases))

	for id, c := range cases {
		wait := harness.Value[time.Duration](w,
			`SELECT next_attempt_at - started_at FROM outbox.deliveries JOIN outbox.attempts USING (event_id) WHERE event_id = $1`, id)
		require.GreaterOrEqual(t, wait, c.wait, id)
		require.Less(t, wait, c.wait*5/4, id)
	}
}

func TestRetriesAreSpreadByJitter(t *testing.T) {
	w := harness.New(t)
	w.Receiver.AnswerStatus(http.StatusInternalServerError)
	w.Run("OUTBOX_ENDPOINT_RETRY=100h")
	w.InsertMany("e", 15)
	w.Until(`SELECT count(*) = 15 FROM outbox.attempts`)

	require.Greater(t, harness.Value[time.Duration](w, `SELECT max(next_attempt_at) - min(next_attempt_at) FROM outbox.deliveries`), time.Hour)
}

func TestRedirectIsAFailureAndIsNotFollowed(t *testing.T) {
	w := harness.New(t)
	elsewhere := harness.Serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	w.Receiver.Answer(func(r *harness.Request, header http.Header) (status int) {
		header.Set("Location", elsewhere)
		_, _ = fmt.Sscan(r.ID, &status)
		return status
	})
	w.Run("OUTBOX_ENDPOINT_RETRY=none")
	w.Insert("", "301", "302", "303", "307", "308")
	w.Quiesce()

	require.Equal(t, []int{301, 302, 303, 307, 308}, harness.Values[int](w,
		`SELECT status_code FROM outbox.attempts JOIN outbox.deliveries USING (event_id) WHERE state = 'dead' ORDER BY 1`))
}

func TestConnectionClosedAtReuseCostsNoAttempt(t *testing.T) {
	w := harness.New(t)
	var requests atomic.Int64
	url := harness.Serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		// With one request at a time, each even one is the second on its connection.
		if requests.Add(1)%2 == 0 {
			panic(http.ErrAbortHandler)
		}
	})
	w.Run("OUTBOX_ENDPOINT_URL="+url, "OUTBOX_ENDPOINT_RETRY=none")
	w.Insert("k", "a", "b")
	w.Quiesce()

	require.EqualValues(t, 3, requests.Load())
	require.Equal(t, []int{200, 200}, harness.Values[int](w, `SELECT status_code FROM outbox.attempts`))
}

func TestEndlessResponseIsJudgedByItsStatus(t *testing.T) {
	w := harness.New(t)
	url := harness.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		id := r.Header.Get("Webhook-Id")
		if strings.HasPrefix(id, "failure") {
			w.WriteHeader(http.StatusInternalServerError)
		}
		for chunk := strings.Repeat("x", 4096); r.Context().Err() == nil; {
			_, _ = io.WriteString(w, chunk)
			w.(http.Flusher).Flush()
			if strings.HasSuffix(id, "stalls") {
				<-r.Context().Done()
			}
		}
	})
	w.Run("OUTBOX_ENDPOINT_URL="+url, "OUTBOX_ENDPOINT_RETRY=none", "OUTBOX_ENDPOINT_TIMEOUT=1h")
	w.Insert("", "failure-floods", "failure-stalls", "success-floods", "success-stalls")
	w.Quiesce()

	require.Equal(t, []int{500, 500, 200, 200}, harness.Values[int](w, `SELECT status_code FROM outbox.attempts ORDER BY event_id`))
	require.Equal(t, 1024, harness.Value[int](w, `SELECT max(length(response)) FROM outbox.attempts`))
}

func TestSilentReceiverTimesOut(t *testing.T) {
	w := harness.New(t)
	w.Receiver.Hold("e")
	w.Run("OUTBOX_ENDPOINT_RETRY=none", "OUTBOX_ENDPOINT_TIMEOUT=200ms")
	w.Insert("", "e")
	w.Quiesce()

	require.Contains(t, harness.Value[string](w, `SELECT error FROM outbox.attempts WHERE status_code IS NULL AND duration_ms >= 200`), "timeout")
}
