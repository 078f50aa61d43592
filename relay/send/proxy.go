package send

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	socks "golang.org/x/net/proxy"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// maxTunnels is how many of a name's addresses are tried through a proxy.
const maxTunnels = 4

// proxyError is a failure on the way to the receiver, which says nothing of the receiver itself.
type proxyError struct{ error }

func (e proxyError) Error() string { return "proxy: " + e.error.Error() }

func isSOCKS(proxy *url.URL) bool { return strings.HasPrefix(proxy.Scheme, "socks") }

// dialProxy is not guarded: the operator chose the proxy.
func (c *Client) dialProxy(ctx context.Context, proxy *url.URL) (net.Conn, error) {
	host, port := hostPort(proxy)
	conn, err := c.dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, port))
	if err == nil && proxy.Scheme == "https" {
		conn, err = handshake(ctx, conn, &tls.Config{ServerName: host, RootCAs: c.trust.Load().roots()})
	}
	if err != nil {
		return nil, proxyError{err}
	}
	return conn, nil
}

// tunnelToChecked keeps the guard whole behind a proxy, which would otherwise resolve the name again.
func (c *Client) tunnelToChecked(ctx context.Context, p path, host, port string) (net.Conn, error) {
	addrs, err := c.dialer.Resolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	// IPv4 goes first, since the resolver's order is for this host's routes and not the proxy's.
	slices.SortStableFunc(addrs, func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	var refused, failed error
	tried := 0
	for _, addr := range addrs {
		if err := c.network.CheckFor(p.ep.TenantChosen, addr); err != nil {
			refused = cmp.Or(refused, err)
			continue
		}
		conn, err := c.tunnel(ctx, p.proxy, net.JoinHostPort(addr.WithZone("").Unmap().String(), port))
		if err == nil {
			return conn, nil
		}
		if failed, tried = cmp.Or(failed, err), tried+1; tried == maxTunnels {
			break
		}
	}
	return nil, cmp.Or(failed, refused, errors.New("the host has no address"))
}

func (c *Client) tunnel(ctx context.Context, proxy *url.URL, address string) (conn net.Conn, err error) {
	if conn, err = c.dialProxy(ctx, proxy); err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Unix(1, 0)) })
	if isSOCKS(proxy) {
		err = connectSOCKS(conn, proxy, address)
	} else {
		err = c.connect(conn, proxy.User, address)
	}
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, proxyError{err}
	}
	return conn, nil
}

func (c *Client) connect(conn net.Conn, user *url.Userinfo, address string) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{"User-Agent": {c.userAgent}}}
	if user != nil {
		req.Header.Set("Proxy-Authorization", endpoint.BasicAuth(user))
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	// The reader can be dropped: in HTTP and in TLS, the receiver does not speak first.
	resp, err := finalResponse(bufio.NewReader(io.LimitReader(conn, maxResponseHeaders)), req)
	if err != nil {
		return errors.New("it gave no HTTP answer to CONNECT") // err may quote an echo of the credentials
	}
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("it answered CONNECT %s with HTTP %d %s", address, resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return nil
}

// connectSOCKS is connect for a SOCKS proxy.
func connectSOCKS(conn net.Conn, proxy *url.URL, address string) error {
	dialer, err := socks.FromURL(proxy, dialled{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", address)
	}
	return err
}

// dialled is a dialer that already has its connection.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }
