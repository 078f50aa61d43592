package send

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// sendTogether makes n attempts at once, and requires each to succeed.
func sendTogether(t *testing.T, s sender, n int) {
	t.Helper()
	results := make(chan Result, n)
	for range n {
		go func() { results <- s.send(testEvent()) }()
	}
	for range n {
		require.Empty(t, await(t, results).Error)
	}
}

// barrier returns a function that blocks until n callers are in it, each time.
func barrier(n int) func() {
	var mu sync.Mutex
	waiting, open := 0, make(chan struct{})
	return func() {
		mu.Lock()
		gate := open
		if waiting++; waiting == n {
			close(open)
			waiting, open = 0, make(chan struct{})
		}
		mu.Unlock()
		<-gate
	}
}

func TestConnectionsAreKept(t *testing.T) {
	const n = 200
	var peers sync.Map
	together := barrier(n)
	s := newSender(t, endpoint.Settings{URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		peers.Store(r.RemoteAddr, nil)
		together()
		_, _ = io.WriteString(w, "a body that must be drained")
	}).URL})
	for range 3 {
		sendTogether(t, s, n)
	}
	connections := 0
	for range peers.Range {
		connections++
	}
	require.Equal(t, n, connections)
}

func TestStaleConnectionIsNotAFailure(t *testing.T) {
	for name, size := range map[string]int{"after the request": 10, "in the middle of it": 8 << 20} {
		t.Run(name, func(t *testing.T) {
			ids := make(chan string, 2)
			address := serveWire(t, func(_ int, w wire) {
				ids <- w.next().Header.Get("Webhook-Id")
				w.write(emptyOK)
				_, _ = w.in.Peek(1) // the next request has begun: hang up
			})
			s, ev := newSender(t, endpoint.Settings{URL: "http://" + address}), testEvent()
			require.Empty(t, s.send(ev).Error)
			ev.ID, ev.Payload = "evt_2", []byte(`["`+strings.Repeat("x", size)+`"]`)
			require.Empty(t, s.send(ev).Error)
			require.Equal(t, "evt_1 evt_2", await(t, ids)+" "+await(t, ids))
		})
	}
}

func TestStaleTLSConnectionIsNotAFailure(t *testing.T) {
	var requests atomic.Int32
	hangUp := make(chan func(), 1)
	server := serveTLS(t, func(http.ResponseWriter, *http.Request) {
		if requests.Add(1) == 2 {
			(<-hangUp)()
		}
	})
	hangUp <- server.CloseClientConnections
	s := newSender(t, endpoint.Settings{URL: server.URL})
	s.trust(server)
	require.Empty(t, s.send(testEvent()).Error)
	require.Empty(t, s.send(testEvent()).Error)
	require.EqualValues(t, 3, requests.Load())
}

func TestRequestThatCrashesTheReceiverIsNotResentForEver(t *testing.T) {
	const pool = 10
	for headers, want := range map[string]int{"{}": 2, `{"Idempotency-Key": "a"}`: 2} {
		var crashes atomic.Int32
		together := barrier(pool)
		s := newSender(t, endpoint.Settings{URL: serve(t, func(_ http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Webhook-Id") == "poison" {
				crashes.Add(1)
				panic(http.ErrAbortHandler)
			}
			together()
		}).URL})
		sendTogether(t, s, pool)

		ev := testEvent()
		ev.ID, ev.Headers = "poison", []byte(headers)
		require.NotEmpty(t, s.send(ev).Error)
		require.EqualValues(t, want, crashes.Load())
	}
}

func TestHangUpOnANewConnectionIsAFailure(t *testing.T) {
	var requests atomic.Int32
	address := serveWire(t, func(_ int, w wire) {
		w.next()
		requests.Add(1)
	})
	require.Contains(t, newSender(t, endpoint.Settings{URL: "http://" + address}).send(testEvent()).Error, "without answering")
	require.EqualValues(t, 1, requests.Load())
}

func TestTimeoutCoversEveryStageAndFreesTheConnection(t *testing.T) {
	for name, tc := range map[string]struct{ scheme, partial string }{
		"handshake":    {scheme: "https://"},
		"no answer":    {scheme: "http://"},
		"half a reply": {scheme: "http://", partial: "HTTP/1.1 200 OK\r\nA: b"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hungUp := make(chan struct{}, 1)
			address := serveWire(t, func(_ int, w wire) {
				_, _ = w.in.Peek(1)
				w.write(tc.partial)
				w.awaitHangUp()
				hungUp <- struct{}{}
			})
			result := newSender(t, endpoint.Settings{URL: tc.scheme + address, Timeout: "300ms"}).send(testEvent())
			require.Equal(t, "timeout: no answer within 300ms", result.Error)
			require.Zero(t, result.Status)
			await(t, hungUp)
		})
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	address := serveWire(t, func(_ int, w wire) {
		w.next()
		cancel()
		w.awaitHangUp()
	})
	s := newSender(t, endpoint.Settings{URL: "http://" + address})
	result := s.Send(ctx, s.ep, testEvent(), History{})
	require.Contains(t, result.Error, "cancelled")
	require.Less(t, result.Duration, 5*time.Second)
}

func TestTransportErrorsCanBeRetriedAndShowNoSecret(t *testing.T) {
	ignore := func(http.ResponseWriter, *http.Request) {}
	untrusted, plain, closed := serveTLS(t, ignore), serve(t, ignore), serve(t, ignore)
	closed.Close()
	for origin, want := range map[string]string{
		closed.URL:    "connection refused",
		untrusted.URL: "check the receiver's certificate",
		"https://" + plain.Listener.Addr().String(): "should start with http://",
		"http://receiver.invalid":                   "check the host",
	} {
		s := newSender(t, endpoint.Settings{URL: origin + "/MARK?MARK", Headers: "A: MARK"})
		s.dialer.Resolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("the stub resolver is down")
		}}
		result := s.send(testEvent())
		require.Contains(t, result.Error, want)
		require.NotContains(t, result.Error, "MARK")
		require.Zero(t, result.Status)
		require.False(t, result.Permanent)
	}
}
