// Package send makes one attempt to deliver an event to an endpoint over HTTP.
package send

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"time"
)

const (
	// idleTimeout is just under the minute after which many load balancers hang up.
	idleTimeout        = 55 * time.Second
	maxResponseHeaders = 64 << 10
)

// Client sends webhooks. It is safe for concurrent use.
type Client struct {
	userAgent []string
	dialer    net.Dialer
	tls       tls.Config

	pooled *http.Transport
	// fresh dials for every request. It resends what met a stale connection,
	// because the rest of the pool may be just as stale.
	fresh *http.Transport
}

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
}

// NewClient returns a client, which must be closed.
func NewClient(o Options) *Client {
	c := &Client{userAgent: []string{o.UserAgent}}
	c.tls.NextProtos = []string{"h2", "http/1.1"}

	c.pooled = c.newTransport()
	c.pooled.MaxIdleConns = max(o.MaxInFlight, 1)
	c.pooled.MaxIdleConnsPerHost = c.pooled.MaxIdleConns
	c.fresh = c.newTransport()
	c.fresh.DisableKeepAlives = true
	return c
}

func (c *Client) newTransport() *http.Transport {
	secure := &tls.Dialer{NetDialer: &c.dialer, Config: &c.tls}
	return &http.Transport{
		DialContext:            withinAttempt(c.dialer.DialContext),
		DialTLSContext:         withinAttempt(secure.DialContext),
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: maxResponseHeaders,
		// A timeout closes an HTTP/1 connection but only a stream of an HTTP/2
		// one. Without pings, a dead connection would take every later request.
		HTTP2: &http.HTTP2Config{
			SendPingTimeout:  15 * time.Second,
			PingTimeout:      10 * time.Second,
			WriteByteTimeout: 30 * time.Second,
		},
	}
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// withinAttempt gives a dial the deadline of the attempt that started it.
// net/http strips that from the context, and would let the dial run on.
func withinAttempt(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithDeadline(ctx, ctx.Value(exchangeKey{}).(*exchange).deadline)
		defer cancel()
		return dial(ctx, network, address)
	}
}

// Close closes idle connections and ends abandoned dials. Call it once every
// Send has returned.
func (c *Client) Close() {
	c.pooled.CloseIdleConnections()
	c.fresh.CloseIdleConnections()
}
