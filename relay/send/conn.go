package send

import (
	"bufio"
	"container/list"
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

	key       poolKey
	idleSince time.Time
	idleAt    *list.Element
}

func newConn(nc net.Conn, key poolKey) (*conn, error) {
	c := &conn{Conn: nc, key: key}
	for secure, ok := nc.(*tls.Conn); ok; secure, ok = nc.(*tls.Conn) {
		nc = secure.NetConn()
	}
	c.socket, c.limit.R = nc.(*net.TCPConn), c.Conn
	c.in = bufio.NewReaderSize(&c.limit, 1<<10) // answers are short, and there may be thousands of connections
	var err error
	c.raw, err = c.socket.SyscallConn()
	return c, err
}

// abort hangs up without the goodbye of TLS, which could block.
func (c *conn) abort() { _ = c.socket.Close() }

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

// silent reports whether the socket is open and has nothing to read.
func (c *conn) silent() bool {
	var peeked error
	err := c.raw.Control(func(fd uintptr) {
		_, peeked = syscall.Read(int(fd), make([]byte, 1)) // Go's sockets don't block
	})
	return err == nil && errors.Is(peeked, syscall.EAGAIN)
}
