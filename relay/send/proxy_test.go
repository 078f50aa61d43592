package send

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/http/httpproxy"

	"github.com/outbox-relay/outbox-relay/internal/testcert"
	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// splice joins conn to the receiver, whatever the client had asked for.
func splice(conn net.Conn, receiver *httptest.Server) {
	defer func() { _ = conn.Close() }()
	far, err := net.Dial("tcp", receiver.Listener.Addr().String())
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(far, conn)
		_ = far.Close()
	}()
	_, _ = io.Copy(conn, far)
}

// proxyTo notes what it is asked for. It accepts a forwarded request itself.
func proxyTo(receiver *httptest.Server, asked chan<- string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.URL.Hostname()
		if r.Header.Get("Proxy-Authorization") != "Basic YW5uOk1BUks=" {
			w.WriteHeader(http.StatusProxyAuthRequired)
		} else if r.Method == http.MethodConnect {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n\r\n")
			splice(conn, receiver)
		}
	}
}

func through(proxy, credentials string) httpproxy.Config {
	proxy = strings.Replace(proxy, "://", "://"+credentials, 1)
	return httpproxy.Config{HTTPProxy: proxy, HTTPSProxy: proxy}
}

func TestProxyIsGivenTheCheckedAddressOfAStoredEndpoint(t *testing.T) {
	id, proxyID := testcert.New(t, "receiver.test"), testcert.New(t, "proxy.test")
	trust, _ := endpoint.ParseTLS(id.Cert+proxyID.Cert, "", "")
	accept := func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Host, "receiver.test:") || r.Header.Get("Proxy-Authorization") != "" {
			w.WriteHeader(http.StatusBadRequest)
		}
	}
	plain, secure := serve(t, accept), id.Serve(t, accept)
	for _, tc := range []struct {
		receiver       *httptest.Server
		stored, guards bool
		want           string
	}{
		{plain, false, false, "POST receiver.test"},
		{secure, false, false, "CONNECT receiver.test"},
		{plain, true, false, "CONNECT 127.0.0.1"},
		{secure, true, false, "CONNECT 127.0.0.1"},
		{plain, true, true, "POST receiver.test"},
		{secure, true, true, "CONNECT receiver.test"},
	} {
		asked := make(chan string, 1)
		handler := proxyTo(tc.receiver, asked)
		for _, proxy := range []*httptest.Server{serve(t, handler), proxyID.Serve(t, handler)} {
			n := Network{Proxy: through(proxy.URL, "ann:MARK@"), ProxyGuards: tc.guards, TLS: trust}
			if tc.stored && !tc.guards {
				n.Allow = loopback
			}
			require.Empty(t, sendTo(t, clientOn(t, n), tc.stored, endpoint.Settings{URL: named(tc.receiver.URL)}).Error, "%+v", tc)
			require.Equal(t, tc.want, await(t, asked))
		}
	}
}

func TestProxyIsNoWayAroundTheGuard(t *testing.T) {
	receiver, asked := serve(t, func(http.ResponseWriter, *http.Request) {}), make(chan string, 8)
	n, s := Network{Proxy: through(serve(t, proxyTo(receiver, asked)).URL, "ann:MARK@")}, endpoint.Settings{URL: named(receiver.URL)}
	require.Contains(t, sendTo(t, clientOn(t, n), true, s).Error, "is not a public address")

	// What does not go through a proxy that guards is still checked here.
	n.ProxyGuards, n.Proxy.NoProxy = true, ".test"
	require.Contains(t, sendTo(t, clientOn(t, n), true, s).Error, "is not a public address")
	require.Empty(t, sendTo(t, clientOn(t, n), false, s).Error)
	require.Empty(t, asked)

	// So is an address that is written out.
	ep, err := endpoint.New("test", endpoint.Settings{URL: "http://192.0.2.1", Secret: testSecret})
	require.NoError(t, err)
	ep.Stored = true
	require.True(t, clientOn(t, n).pathTo(ep).pinned)
}

func TestSOCKSProxy(t *testing.T) {
	receiver, asked := serve(t, func(http.ResponseWriter, *http.Request) {}), make(chan string, 1)
	proxy := serveWire(t, func(_ int, w wire) {
		_, _ = w.in.Discard(3)
		w.write("\x05\x00")
		request := make([]byte, 10)
		_, _ = io.ReadFull(w.in, request)
		asked <- net.IP(request[4:8]).String()
		w.write("\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
		splice(w.Conn, receiver)
	})
	c := clientOn(t, Network{Proxy: through("socks5h://"+proxy, ""), Allow: loopback})
	require.Empty(t, sendTo(t, c, true, endpoint.Settings{URL: named(receiver.URL)}).Error)
	require.Equal(t, "127.0.0.1", await(t, asked))
}

func TestProxysFailureIsNamedWithoutItsPassword(t *testing.T) {
	receiver := serve(t, func(http.ResponseWriter, *http.Request) {})
	echo := serveWire(t, func(_ int, w wire) { w.write(w.next().Header.Get("Proxy-Authorization") + "\r\n\r\n") })
	for proxy, want := range map[string]string{
		serve(t, proxyTo(receiver, make(chan string, 1))).URL: "^proxy: .*HTTP 407.*HTTPS_PROXY.*OUTBOX_PROXY_GUARDS",
		"http://" + echo: "^proxy: it gave no HTTP answer",
	} {
		c := clientOn(t, Network{Proxy: through(proxy, "bob:MARK@"), Allow: loopback})
		result := sendTo(t, c, true, endpoint.Settings{URL: named(receiver.URL)})
		require.Regexp(t, want, result.Error)
		require.NotRegexp(t, "MARK|Ym9i", fmt.Sprint(result))
	}
}

func TestSilentProxyIsHungUpOn(t *testing.T) {
	hungUp := make(chan struct{}, 1)
	proxy := serveWire(t, func(_ int, w wire) {
		w.awaitHangUp()
		hungUp <- struct{}{}
	})
	c := clientOn(t, Network{Proxy: through("http://"+proxy, "")})
	require.Contains(t, sendTo(t, c, false, endpoint.Settings{URL: named("https://" + proxy), Timeout: "300ms"}).Error, "timeout: no answer within 300ms, from the proxy")
	await(t, hungUp)
}
