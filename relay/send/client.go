// Package send makes one attempt to deliver an event to an endpoint over HTTP/1.1.
package send

import (
	"net"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/tracing"
)

// Options configure a Client.
type Options struct {
	Network
	UserAgent string
	// MaxInFlight is how many requests to keep connections open for. The client does not enforce it.
	MaxInFlight int
	// Tracer is nil unless attempts are traced.
	Tracer *tracing.Tracer
}

// Network says how requests reach their receivers.
type Network struct {
	// Allow lists the non-public ranges that stored endpoints may be sent to.
	Allow []netip.Prefix
	// PortalPublicOnly closes those to a URL that a customer entered.
	PortalPublicOnly bool
	Proxy            httpproxy.Config
	// ProxyGuards leaves it to the proxy to resolve a stored endpoint's name, and to check the address.
	ProxyGuards bool
	// TLS has authorities to trust beside the system's, and a client certificate. It may be nil.
	TLS *endpoint.TLS
}

// Client sends webhooks. It is safe for concurrent use.
type Client struct {
	userAgent string
	network   Network
	tracer    *tracing.Tracer
	proxyFor  func(*url.URL) (*url.URL, error)
	dialer    net.Dialer
	trust     atomic.Pointer[trust]
	idle      pool
}

// NewClient returns a client, which must be closed.
func NewClient(o Options) *Client {
	c := &Client{
		userAgent: o.UserAgent, network: o.Network, tracer: o.Tracer, proxyFor: o.Proxy.ProxyFunc(),
		idle: pool{most: max(o.MaxInFlight, 1), byKey: map[poolKey]*[]*conn{}},
	}
	c.SetTLS(o.TLS)
	return c
}

// Close closes the idle connections. Call it once every Send has returned.
func (c *Client) Close() { c.idle.trim(0, time.Time{}) }
