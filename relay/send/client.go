// Package send makes one attempt to deliver an event to an endpoint over HTTP.
package send

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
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

// NewClient returns a client that keeps enough connections open for
// maxInFlight requests at a time. It does not enforce that number.
func NewClient(userAgent string, maxInFlight int) *Client {
	c := &Client{userAgent: []string{userAgent}}
	c.tls.NextProtos = []string{"h2", "http/1.1"}

	c.pooled = c.newTransport()
	c.pooled.MaxIdleConns = max(maxInFlight, 1)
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
