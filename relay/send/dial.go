package send

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"net/url"
	"strings"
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
}

func (c *Client) pathTo(ep *endpoint.Endpoint) path {
	p := path{ep: ep}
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

// poolURL is the URL as net/http is given it, whose host only chooses among the
// pool's connections. An endpoint with its own certificates gets a host of its own, so that
// it needs no transport of its own. No real URL can name that host, as none has port 0.
func (p path) poolURL() *url.URL {
	if p.ep.TLS == nil {
		return p.ep.URL
	}
	u := *p.ep.URL
	host, port := hostPort(&u)
	u.Host = net.JoinHostPort(p.ep.TLS.ID+"."+port+"."+host, "0")
	return &u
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

// dial makes every connection, for the attempt that asked for it, and within its
// deadline: net/http strips that from the context, and would let the dial run on.
func (c *Client) dial(ctx context.Context, _, _ string) (conn net.Conn, err error) {
	x := exchangeOf(ctx)
	ctx, cancel := context.WithDeadline(ctx, x.deadline)
	defer cancel()

	p := x.path
	host, port := hostPort(p.ep.URL)
	switch {
	case p.forwarder() != nil:
		return c.dialProxy(ctx, p.proxy)
	case p.pinned:
		conn, err = c.tunnelToChecked(ctx, p.proxy, host, port)
	case p.proxy != nil:
		conn, err = c.tunnel(ctx, p.proxy, net.JoinHostPort(host, port))
	default:
		dialer := c.dialer
		if p.ep.Stored {
			dialer.Control = c.guard
		}
		conn, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, port))
	}
	if err != nil || p.ep.URL.Scheme == "http" {
		return conn, err
	}
	return handshake(ctx, conn, c.tlsConfig(p.ep, host))
}

// guard runs between making a socket and connecting it, so DNS gets no second say.
func (c *Client) guard(_, address string, _ syscall.RawConn) error {
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return c.network.Check(to.Addr())
}
