package send

import (
	"bufio"
	"container/list"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// conn is an HTTP/1.1 connection. The attempt that has it does its own reading
// and writing. net/http's Transport would hand each request through two more
// goroutines, which costs a third of the relay's CPU and most of a connection's memory.
type conn struct {
	net.Conn
	socket *net.TCPConn // under any TLS
	raw    syscall.RawConn
	limit  io.LimitedReader // on what one response may take
	in     *bufio.Reader

	watched <-chan struct{} // of the context whose end aborts it
	unwatch func() bool

	key       poolKey
	idleSince time.Time // zero: it is new
	idleAt    *list.Element
}

func newConn(nc net.Conn, key poolKey) (*conn, error) {
	c := &conn{Conn: nc, key: key, unwatch: func() bool { return false }}
	for secure, ok := nc.(*tls.Conn); ok; secure, ok = nc.(*tls.Conn) {
		nc = secure.NetConn()
	}
	c.socket, c.limit.R = nc.(*net.TCPConn), c.Conn
	c.in = bufio.NewReaderSize(&c.limit, 1<<10) // answers are short, and there may be thousands of connections
	var err error
	c.raw, err = c.socket.SyscallConn()
	return c, err
}

// abortWith has the end of ctx abort the connection. Requests share a context,
// so the watch is left in place for the next.
func (c *conn) abortWith(ctx context.Context) {
	if c.watched != ctx.Done() {
		c.unwatch()
		c.watched, c.unwatch = ctx.Done(), context.AfterFunc(ctx, func() { _ = c.socket.Close() })
	}
}

// abort hangs up without the goodbye of TLS, which could block.
func (c *conn) abort() {
	c.unwatch()
	_ = c.socket.Close()
}

// Whatever a receiver says between requests, such as a second 200, must never
// be taken for the answer to the next one: that event would be lost. So a
// connection is kept only if it is drained, and used again only if it is silent.

// drained reports whether all that has been read from the socket has been used.
func (c *conn) drained() bool {
	if _, secure := c.Conn.(*tls.Conn); !secure {
		return c.in.Buffered() == 0
	}
	// With a deadline in the past, TLS gives only what it already has.
	_ = c.SetReadDeadline(time.Unix(1, 0))
	_, err := c.in.Peek(1)
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// errStale means that an idle connection was closed or spoken on. Nothing was written to it.
var errStale = errors.New("the connection is stale")

// ask writes a request, or its beginning, unless the connection is stale. After a whole
// one it waits until there is something to read, since a read at once would be a system call in vain.
func (c *conn) ask(request []byte, whole bool) error {
	if c.idleSince.IsZero() {
		_, err := c.Write(request)
		return err
	}
	err, written := errStale, false
	// The look and the write are inside the wait, so it misses nothing that comes after them.
	// The next read meets whatever ends it.
	_ = c.raw.Read(func(fd uintptr) (done bool) {
		if written || !silent(fd) {
			return true
		}
		_, err = c.Write(request)
		written = true
		return err != nil || !whole
	})
	return err
}

// silent reports whether a socket is open and has nothing to read.
func silent(fd uintptr) bool {
	_, err := syscall.Read(int(fd), make([]byte, 1)) // Go's sockets don't block
	return errors.Is(err, syscall.EAGAIN)
}
