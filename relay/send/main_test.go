package send

import (
	"bufio"
	"context"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
)

const (
	testSecret = "whsec_b3V0Ym94LXJlbGF5LXRlc3Qta2V5LTAxMjM0NTY3ODk="
	emptyOK    = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard) // the receivers log the misbehaviour that these tests provoke
	goleak.VerifyTestMain(m)
}

func testEvent() *event.Event {
	return &event.Event{ID: "evt_1", Type: "order.paid", Payload: []byte(`{"total": 12.50}`), CreatedAt: time.Unix(1767225600, 0)}
}

// sender is a client with one endpoint.
type sender struct {
	*Client
	ep *endpoint.Endpoint
}

func newSender(t testing.TB, s endpoint.Settings) sender {
	t.Helper()
	s.Secret = testSecret // which every dialect takes
	ep, err := endpoint.New("test", s)
	require.NoError(t, err)
	c := NewClient(Options{UserAgent: "outbox-relay/test", MaxInFlight: 1024})
	t.Cleanup(c.Close)
	return sender{c, ep}
}

func (s sender) send(ev *event.Event) Result {
	return s.Send(context.Background(), s.ep, ev, History{})
}

func (s sender) trust(server *httptest.Server) {
	s.SetTLS(&endpoint.TLS{CA: []*x509.Certificate{server.Certificate()}, ID: server.URL})
}

func serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func serveTLS(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

// eachProtocol runs a test with and without TLS. Its connect starts a
// receiver and returns a sender for it.
func eachProtocol(t *testing.T, test func(t *testing.T, connect connectFunc)) {
	for name, start := range map[string]func(testing.TB, http.HandlerFunc) *httptest.Server{"plain": serve, "TLS": serveTLS} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(settings endpoint.Settings, handler http.HandlerFunc) sender {
				server := start(t, handler)
				settings.URL = server.URL + settings.URL
				s := newSender(t, settings)
				if server.TLS != nil {
					s.trust(server)
				}
				return s
			})
		})
	}
}

type connectFunc = func(endpoint.Settings, http.HandlerFunc) sender

// wire is a receiver's end of a connection, for answers that net/http won't give.
type wire struct {
	net.Conn
	in *bufio.Reader
}

// next reads a whole request. It returns nil once the client has hung up.
func (w wire) next() *http.Request {
	req, err := http.ReadRequest(w.in)
	if err != nil {
		return nil
	}
	_, _ = io.Copy(io.Discard, req.Body)
	return req
}

func (w wire) write(text string) {
	_, _ = io.WriteString(w, text)
}

func (w wire) awaitHangUp() {
	_, _ = io.Copy(io.Discard, w.in)
}

// serveWire calls handle for each connection, with its number from 0, and returns the address.
func serveWire(t *testing.T, handle func(n int, w wire)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var group sync.WaitGroup
	group.Go(func() {
		for n := 0; ; n++ {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(t.Context(), func() { _ = conn.Close() })
			group.Go(func() {
				handle(n, wire{conn, bufio.NewReader(conn)})
				_ = conn.Close()
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		group.Wait()
	})
	return listener.Addr().String()
}

func await[T any](t *testing.T, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(10 * time.Second):
		t.Fatal("the signal never came")
	}
	return value
}
