// Package send makes one attempt to deliver an event to an endpoint over HTTP.
package send

import (
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

const (
	// idleTimeout is just under the minute after which many load balancers hang up.
	idleTimeout        = 55 * time.Second
	maxResponseHeaders = 64 << 10
)

// Options configure a Client.
type Options struct {
	Network
	UserAgent string
	// MaxInFlight is how many requests to keep connections open for. The client does not enforce it.
	MaxInFlight int
}

// Network says how requests reach their receivers.
type Network struct {
	// Allow lists the non-public ranges that stored endpoints may be sent to.
	Allow []netip.Prefix
	Proxy httpproxy.Config
	// ProxyGuards leaves it to the proxy to resolve a stored endpoint's name, and to check the address.
	ProxyGuards bool
	// TLS has authorities to trust beside the system's, and a client certificate. It may be nil.
	TLS *endpoint.TLS
}

// Client sends webhooks. It is safe for concurrent use.
type Client struct {
	userAgent []string
	network   Network
	proxyFor  func(*url.URL) (*url.URL, error)
	dialer    net.Dialer
	roots     func() *x509.CertPool // nil for the system's alone

	// The two never share a connection: open's have not been through the address guard.
	open, guarded transports
}

type transports struct {
	pooled *http.Transport
	// fresh dials for every request. It resends what met a stale connection,
	// because the rest of the pool may be just as stale.
	fresh *http.Transport
}

// NewClient returns a client, which must be closed.
func NewClient(o Options) *Client {
	c := &Client{userAgent: []string{o.UserAgent}, network: o.Network, proxyFor: o.Proxy.ProxyFunc()}
	c.roots = sync.OnceValue(o.loadRoots)
	for _, t := range []*transports{&c.open, &c.guarded} {
		t.pooled, t.fresh = c.newTransport(), c.newTransport()
		t.pooled.MaxIdleConns = max(o.MaxInFlight, 1)
		t.pooled.MaxIdleConnsPerHost = t.pooled.MaxIdleConns
		t.fresh.DisableKeepAlives = true
	}
	return c
}

func (c *Client) newTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  func(r *http.Request) (*url.URL, error) { return exchangeOf(r.Context()).path.forwarder(), nil },
		DialContext:            c.dial,
		DialTLSContext:         c.dial,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: maxResponseHeaders,
		ReadBufferSize:         1 << 10, // answers are short, and there may be thousands of connections
		// A timeout closes an HTTP/1 connection but only a stream of an HTTP/2
		// one. Without pings, a dead connection would take every later request.
		HTTP2: &http.HTTP2Config{
			SendPingTimeout:  15 * time.Second,
			PingTimeout:      10 * time.Second,
			WriteByteTimeout: 30 * time.Second,
		},
	}
}

func (c *Client) roundTrip(x *exchange, h http.Header) (*http.Response, error) {
	t := c.open
	if x.path.ep.Stored {
		t = c.guarded
	}
	// A Transport, unlike an http.Client, follows no redirect and puts no URL in its errors.
	resp, err := t.pooled.RoundTrip(x.request(h))
	if err != nil && x.metStaleConnection() {
		resp, err = t.fresh.RoundTrip(x.request(h))
	}
	return resp, err
}

// Close closes idle connections and ends abandoned dials. Call it once every
// Send has returned.
func (c *Client) Close() {
	for _, t := range []transports{c.open, c.guarded} {
		t.pooled.CloseIdleConnections()
		t.fresh.CloseIdleConnections()
	}
}
