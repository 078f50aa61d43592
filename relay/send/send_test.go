package send

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
	"github.com/outbox-relay/outbox-relay/signer"
)

type received struct {
	*http.Request
	body []byte
}

func record(requests chan<- received) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- received{r, body}
	}
}

func requireSigned(t *testing.T, r received) {
	t.Helper()
	reference, err := standardwebhooks.NewWebhook(testSecret)
	require.NoError(t, err)
	require.NoError(t, reference.Verify(r.body, r.Header))
}

func TestTheBytesSignedAreTheBytesSent(t *testing.T) {
	eachProtocol(t, func(t *testing.T, connect connectFunc) {
		requests := make(chan received, 1)
		s := connect(endpoint.Settings{URL: "/a%2Fb?c=d"}, record(requests))
		for _, payload := range []string{
			`{"html": "<&>😀",  "n": 12345678901234567890}`,
			`["` + strings.Repeat("large ", 200_000) + `"]`,
		} {
			ev := testEvent() // created long ago, like a late retry
			ev.Payload = []byte(payload)
			result := s.send(ev)
			require.Equal(t, Result{StartedAt: result.StartedAt, Duration: result.Duration, Status: 200}, result)
			require.Positive(t, result.Duration)

			r := await(t, requests)
			requireSigned(t, r)
			require.Equal(t, "POST /a%2Fb?c=d", r.Method+" "+r.RequestURI)
			require.Equal(t, `{"type":"order.paid","timestamp":"2026-01-01T00:00:00Z","data":`+payload+`}`, string(r.body))
			r.Header.Del("Webhook-Signature")
			require.Equal(t, http.Header{
				"Content-Length":    {strconv.Itoa(len(r.body))},
				"Content-Type":      {"application/json"},
				"User-Agent":        {"outbox-relay/test"},
				"Webhook-Id":        {"evt_1"},
				"Webhook-Timestamp": {strconv.FormatInt(result.StartedAt.Unix(), 10)},
			}, r.Header)
		}
	})
}

func TestEventHeadersCannotReplaceOurs(t *testing.T) {
	eachProtocol(t, func(t *testing.T, connect connectFunc) {
		requests := make(chan received, 1)
		s := connect(endpoint.Settings{Headers: "X-Api-Key: ours\nUser-Agent: custom"}, record(requests))
		ev := testEvent()
		ev.Headers = []byte(`{"traceparent": " 00-ab ", "absent": null, "twice": "b", "TWICE": "a",
			"x-api-key": "ROW", "user-agent": "ROW", "WEBHOOK-ID": "ROW", "webhook-signature": "ROW\n", "webhook-timestamp": "ROW",
			"host": "ROW", "content-length": "ROW", "content-type": "ROW", "content-encoding": "ROW", "transfer-encoding": "ROW",
			"connection": "ROW", "te": "ROW", "trailer": "ROW", "expect": "ROW", "upgrade": "ROW", "proxy-authorization": "ROW"}`)
		require.Empty(t, s.send(ev).Error)

		r := await(t, requests)
		requireSigned(t, r)
		require.Equal(t, s.ep.URL.Host, r.Host)
		require.Equal(t, "00-ab", r.Header.Get("Traceparent"))
		require.Equal(t, []string{"a", "b"}, r.Header["Twice"])
		require.Equal(t, "ours custom", r.Header.Get("X-Api-Key")+" "+r.UserAgent())
		require.NotContains(t, r.Header, "Absent")
		for name, values := range r.Header {
			require.NotContains(t, values, "ROW", name)
		}

		ev.Headers = []byte("null")
		require.Empty(t, s.send(ev).Error)
	})
}

func TestUnusableEventFailsAloneAndForGood(t *testing.T) {
	var requests atomic.Int32
	s := newSender(t, endpoint.Settings{URL: serve(t, func(http.ResponseWriter, *http.Request) { requests.Add(1) }).URL})
	for _, ev := range []*event.Event{
		{ID: "a\r\nMARK: 1"},
		{ID: "a", Headers: []byte(`{"a": "MARK\r\nb: c"}`)},
		{ID: "a", Headers: []byte(`{"MARK a": "b"}`)},
		{ID: "a", Headers: []byte(`{"a": 1}`)},
		{ID: "a", Headers: []byte(`["MARK"]`)},
		{ID: "a", Problem: "the payload is null"},
	} {
		result := s.send(ev)
		require.True(t, result.Permanent)
		require.False(t, result.OK())
		require.NotEmpty(t, result.Error)
		require.NotContains(t, result.Error, "MARK")
		require.WithinDuration(t, time.Now(), result.StartedAt, time.Minute)
	}
	require.Zero(t, requests.Load())

	ev := testEvent()
	ev.Type = "line\r\nbreak" // travels in the body, where it is escaped
	require.Empty(t, s.send(ev).Error)
}

func FuzzEventHeaders(f *testing.F) {
	f.Add([]byte(`{"a": "b", "HOST": "c", "d": null}`))
	s := newSender(f, endpoint.Settings{URL: serve(f, func(http.ResponseWriter, *http.Request) {}).URL})
	f.Fuzz(func(t *testing.T, headers []byte) {
		ev := testEvent()
		ev.Headers = headers
		// Anything else would be a failure that every retry repeats.
		result := s.send(ev)
		require.True(t, result.OK() || result.Permanent, result.Error)
	})
}

// BenchmarkSend counts the time and allocations of a net/http receiver too.
func BenchmarkSend(b *testing.B) {
	server := serve(b, func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	for _, dialect := range signer.Dialects() {
		b.Run(string(dialect), func(b *testing.B) {
			s, ev := newSender(b, endpoint.Settings{URL: server.URL, Dialect: string(dialect)}), testEvent()
			ev.Payload = []byte(`{"a":"` + strings.Repeat("x", 500) + `"}`)
			b.ReportAllocs()
			b.SetParallelism(32)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if result := s.send(ev); !result.OK() {
						b.Error(result.Error)
					}
				}
			})
		})
	}
}
