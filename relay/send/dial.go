package send

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// path is the way to an endpoint.
type path struct {
	ep    *endpoint.Endpoint
	proxy *url.URL // nil: direct
	// pinned means that the proxy is given a checked address, and not the name.
	pinned bool
	trust  *trust // as it was before any dial
}

func (c *Client) pathTo(ep *endpoint.Endpoint) path {
	p := path{ep: ep, trust: c.trust.Load()}
	if c.network.Proxy.HTTPProxy != "" || c.network.Proxy.HTTPSProxy != "" {
		p.proxy, _ = c.proxyFor(ep.URL) // it fails only under CGI
		_, notAddress := netip.ParseAddr(ep.URL.Hostname())
		p.pinned = p.proxy != nil && ep.Stored && (!c.network.ProxyGuards || notAddress == nil)
	}
	return p
}

// forwarder returns the proxy if it is sent the request itself. Any other is asked for a tunnel.
func (p path) forwarder() *url.URL {
	if p.proxy == nil || p.pinned || p.ep.URL.Scheme != "http" || isSOCKS(p.proxy) {
		return nil
	}
	return p.proxy
}

func (p path) poolKey() poolKey {
	key := poolKey{scheme: p.ep.URL.Scheme, host: p.ep.URL.Host, guarded: p.ep.Stored, trust: p.trust, anonymous: p.ep.TenantChosen}
	if p.ep.TLS != nil {
		key.tls = p.ep.TLS.ID
	}
	return key
}

var defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

func hostPort(u *url.URL) (host, port string) {
	host = u.Hostname()
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		if ascii, err := idna.Lookup.ToASCII(host); err == nil {
			host = ascii
		}
	}
	return host, cmp.Or(u.Port(), defaultPorts[u.Scheme])
}

// connectTo makes a connection within the attempt's deadline.
func (c *Client) connectTo(ctx context.Context, x *exchange, key poolKey) (*conn, error) {
	ctx, cancel := context.WithDeadline(ctx, x.deadline)
	defer cancel()
	nc, err := c.dial(ctx, x.path)
	if err != nil {
		return nil, err
	}
	return newConn(nc, key)
}

func (c *Client) dial(ctx context.Context, p path) (conn net.Conn, err error) {
	host, port := hostPort(p.ep.URL)
	switch {
	case p.forwarder() != nil:
		return c.dialProxy(ctx, p.proxy)
	case p.pinned:
		conn, err = c.tunnelToChecked(ctx, p, host, port)
	case p.proxy != nil:
		conn, err = c.tunnel(ctx, p.proxy, net.JoinHostPort(host, port))
	case p.ep.Stored:
		conn, err = c.dialGuarded(ctx, p, net.JoinHostPort(host, port))
	default:
		conn, err = c.dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, port))
	}
	if err != nil || p.ep.URL.Scheme == "http" {
		return conn, err
	}
	return handshake(ctx, conn, c.tlsConfig(p.ep, host))
}

// dialGuarded checks each address between making its socket and connecting it, so DNS gets no second say.
func (c *Client) dialGuarded(ctx context.Context, p path, address string) (net.Conn, error) {
	var passed atomic.Bool
	dialer := c.dialer
	dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(resolved)
		if err == nil {
			err = c.network.CheckFor(p.ep.TenantChosen, to.Addr())
		}
		passed.CompareAndSwap(false, err == nil)
		return err
	}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	// A dial reports only its first failure, which would blame the guard for a receiver that is down.
	if refused, ok := errors.AsType[refusal](err); ok && passed.Load() {
		err = &net.OpError{Op: "dial", Net: "tcp", Err: fmt.Errorf("no connection to %s, whose address %s was not tried as it is not public: "+
			"check that the receiver is running", address, refused.addr)}
	}
	return conn, err
}
