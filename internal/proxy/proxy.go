// Package proxy is a TCP proxy on loopback that can fail as networks do.
package proxy

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// Proxy forwards connections to one address at a time.
type Proxy struct {
	listener net.Listener

	mu     sync.Mutex
	target string
	links  map[*link]struct{}
}

type link struct {
	client, server net.Conn
	silent         atomic.Bool
}

// Start forwards to target, a host:port. While that is empty, it hangs up on each client.
func Start(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, target: target, links: map[*link]struct{}{}}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.connect(client)
		}
	}()
	return p, nil
}

// Addr is the host:port that clients connect to.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Point sends later connections to another target.
func (p *Proxy) Point(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}

// Cut closes the connections that are open.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.close()
	}
	clear(p.links)
}

// Silence leaves the open connections half-open: neither end gets another byte, or sees a close.
func (p *Proxy) Silence() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.silent.Store(true)
	}
}

// SilenceFrom is Silence for the one connection that the target sees coming from this port.
func (p *Proxy) SilenceFrom(port int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		if l.server.LocalAddr().(*net.TCPAddr).Port == port {
			l.silent.Store(true)
		}
	}
}

// Close ends the proxy and its connections.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Point("")
	p.Cut()
}

func (p *Proxy) connect(client net.Conn) {
	// Dialling under the lock keeps a connection from slipping past Point and Cut.
	p.mu.Lock()
	defer p.mu.Unlock()
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		_ = client.Close()
		return
	}
	l := &link{client: client, server: server}
	p.links[l] = struct{}{}
	go p.forward(l, server, client)
	go p.forward(l, client, server)
}

func (p *Proxy) forward(l *link, to io.Writer, from io.Reader) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if l.silent.Load() {
			return
		}
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			break
		}
	}
	l.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.server.Close()
}
