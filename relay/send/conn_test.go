package send

import (
	"bufio"
	"crypto/tls"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/signer"
)

// eachWire runs a test with and without TLS, against a receiver that speaks for itself.
func eachWire(t *testing.T, test func(t *testing.T, connect func(handle func(n int, w wire)) sender)) {
	for _, scheme := range []string{"http", "https"} {
		t.Run(scheme, func(t *testing.T) {
			model := serveTLS(t, nil)
			test(t, func(handle func(int, wire)) sender {
				s := newSender(t, endpoint.Settings{URL: scheme + "://" + serveWire(t, func(n int, w wire) {
					if scheme == "https" {
						secure := tls.Server(w.Conn, model.TLS)
						w = wire{secure, bufio.NewReader(secure)}
					}
					handle(n, w)
				})})
				s.trust(model)
				return s
			})
		})
	}
}

func TestStrayAnswerIsNotTakenForTheNextRequests(t *testing.T) {
	// The first answer ends where the reader's buffer does, so that the stray one is left in the layer below.
	bufferful := strings.Replace(emptyOK, "OK", strings.Repeat("K", 1024-len(emptyOK)+2), 1)
	for name, c := range map[string]struct{ first, later string }{
		"while idle":         {first: emptyOK, later: emptyOK},
		"with the first":     {first: emptyOK + emptyOK},
		"behind a bufferful": {first: bufferful + emptyOK},
		"as a 204's body":    {first: "HTTP/1.1 204 x\r\nContent-Length: " + strconv.Itoa(len(emptyOK)) + "\r\n\r\n" + emptyOK},
	} {
		t.Run(name, func(t *testing.T) {
			eachWire(t, func(t *testing.T, connect func(func(int, wire)) sender) {
				idle, strayed := make(chan struct{}), make(chan struct{})
				s := connect(func(n int, w wire) {
					if w.next(); n > 0 {
						w.write("HTTP/1.1 503 x\r\nContent-Length: 0\r\n\r\n")
						return
					}
					w.write(c.first)
					<-idle
					w.write(c.later) // on loopback, it has arrived when this returns
					close(strayed)
					w.awaitHangUp()
				})
				first := s.send(testEvent())
				close(idle)
				require.Empty(t, first.Error)
				await(t, strayed)
				require.Equal(t, 503, s.send(testEvent()).Status)
			})
		})
	}
}

func TestOneConnectionServesEveryKindOfAnswer(t *testing.T) {
	answers := []string{
		emptyOK,
		"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: <a>\r\n\r\nHTTP/1.1 204 x\r\n\r\n",
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\nTrailer: a\r\n\r\n",
		"HTTP/1.1 500 x\r\nContent-Length: 3000\r\n\r\n" + strings.Repeat("x", 3000),
		"HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 0\r\n\r\n",
		emptyOK,
	}
	eachWire(t, func(t *testing.T, connect func(func(int, wire)) sender) {
		s := connect(func(n int, w wire) {
			for i := 0; n == 0 && w.next() != nil; i++ {
				w.write(answers[i])
			}
		})
		for _, want := range []int{200, 204, 200, 500, 200, 200} {
			require.Equal(t, want, s.send(testEvent()).Status)
		}
	})
}

func TestAnswerBeforeALargeRequestIsReadCounts(t *testing.T) {
	eachWire(t, func(t *testing.T, connect func(func(int, wire)) sender) {
		s := connect(func(_ int, w wire) {
			_, _ = w.in.Peek(1)
			w.write("HTTP/1.1 413 x\r\nContent-Length: 0\r\n\r\n")
			<-t.Context().Done()
		})
		ev := testEvent()
		ev.Payload = []byte(`["` + strings.Repeat("x", 20<<20) + `"]`)
		require.Equal(t, 413, s.send(ev).Status)
		require.Zero(t, s.idle.all.Len(), "half of a request is still to come on it")
	})
}

func TestReceiverThatAcceptsBeforeItReadsGetsTheWholeBody(t *testing.T) {
	eachWire(t, func(t *testing.T, connect func(func(int, wire)) sender) {
		read := make(chan error, 1)
		s := connect(func(_ int, w wire) {
			req, err := http.ReadRequest(w.in)
			if err == nil {
				w.write(emptyOK)
				time.Sleep(4 * lastBytesTime) // a slow link
				_, err = io.Copy(io.Discard, req.Body)
			}
			read <- err
		})
		ev := testEvent()
		ev.Payload = []byte(`["` + strings.Repeat("x", 20<<20) + `"]`)
		require.Equal(t, 200, s.send(ev).Status)
		require.NoError(t, await(t, read))
	})
}

func TestReceiverThatAnswersInPartsBeforeItReadsGetsTheWholeBody(t *testing.T) {
	read := make(chan error, 1)
	s := newSender(t, endpoint.Settings{URL: "http://" + serveWire(t, func(_ int, w wire) {
		req, err := http.ReadRequest(w.in)
		if err == nil {
			w.write("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n")
			time.Sleep(2 * maxDrainTime) // a slow handler
			w.write("o")
			_, err = io.Copy(io.Discard, req.Body)
			w.write("k")
		}
		read <- err
	})})
	ev := testEvent()
	ev.Payload = []byte(`["` + strings.Repeat("x", 1<<20) + `"]`)
	require.Equal(t, 200, s.send(ev).Status)
	require.NoError(t, await(t, read))
}

func TestIdleTimeoutThatCrossesARequestIsNotAFailure(t *testing.T) {
	const timedOut = "HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n"
	const goodbye = timedOut + "Connection: close\r\n\r\n"
	answers := [][]string{{emptyOK, timedOut + "\r\n", goodbye}, {emptyOK, goodbye}, {goodbye}}
	s := newSender(t, endpoint.Settings{URL: "http://" + serveWire(t, func(n int, w wire) {
		for _, answer := range answers[n] {
			w.next()
			w.write(answer)
		}
	})})
	// One that keeps the connection is the application's own, and so is one on a new connection.
	for _, want := range []int{200, 408, 200, 408} {
		require.Equal(t, want, s.send(testEvent()).Status)
	}
}

func TestAcceptanceOfARequestThatNeverLeftWholeIsATimeout(t *testing.T) {
	s := newSender(t, endpoint.Settings{Timeout: "1s", URL: "http://" + serveWire(t, func(_ int, w wire) {
		_, _ = w.in.Peek(1)
		w.write(emptyOK)
		<-t.Context().Done()
	})})
	ev := testEvent()
	ev.Payload = []byte(`["` + strings.Repeat("x", 20<<20) + `"]`)
	result := s.send(ev)
	require.Zero(t, result.Status)
	require.Equal(t, string(signer.FailedTimeout), result.Cause)
}

func TestPoolClosesTheOldestBeyondItsSizeAndTheIdle(t *testing.T) {
	var open atomic.Int32
	hungUp := make(chan int, 3)
	c := NewClient(Options{MaxInFlight: 2})
	for i := range 3 {
		s := newSender(t, endpoint.Settings{URL: "http://" + serveWire(t, func(_ int, w wire) {
			open.Add(1)
			for w.next() != nil {
				w.write(emptyOK)
			}
			hungUp <- i
		})})
		for range 2 {
			require.Empty(t, sender{c, s.ep}.send(testEvent()).Error)
		}
	}
	require.Equal(t, 0, await(t, hungUp))
	require.EqualValues(t, 3, open.Load())

	c.idle.all.Front().Value.(*conn).idleSince = time.Now().Add(-2 * idleTimeout)
	c.idle.expire()
	require.Equal(t, 1, await(t, hungUp))
	require.Len(t, c.idle.byKey, 1)
	c.Close()
	require.Equal(t, 2, await(t, hungUp))
}

// Whatever gets past the settings and an event's headers, net/http's server reads as one request with this body.
func FuzzRequest(f *testing.F) {
	f.Add("http://example.com/a%20b/é?q=ü&r=%0A", "X-A", "b")
	f.Add("https://bücher.example:8443", "X-A", "b\r\nX-B: c")
	f.Add("http://[fe80::1%25en0]:80//a", "X A", "")
	f.Fuzz(func(t *testing.T, url, name, value string) {
		ep, err := endpoint.New("test", endpoint.Settings{URL: url, Secret: testSecret})
		if err != nil || ep.Reserves(http.CanonicalHeaderKey(name)) {
			return
		}
		x := &exchange{path: path{ep: ep}, header: http.Header{name: {value}}}
		if x.compose("agent", [][]byte{[]byte("{"), []byte("}")}) != nil {
			return
		}
		in := bufio.NewReader(strings.NewReader(string(x.head)))
		req, err := http.ReadRequest(in)
		require.NoError(t, err)
		require.Equal(t, ep.URL.RequestURI(), req.RequestURI)
		require.Equal(t, strings.Trim(value, " \t"), req.Header.Get(name))
		body, err := io.ReadAll(req.Body)
		require.NoError(t, err)
		require.Equal(t, "{}", string(body))
		require.Zero(t, in.Buffered())
	})
}
