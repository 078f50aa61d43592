package chaos

import (
	"errors"
	"net"
	"slices"
	"sync"
	"syscall"
)

// keyHeader tells the receiver an event's key.
const keyHeader = "Chaos-Key"

// caller is the connection of a request that is at the receiver.
type caller struct {
	key       string
	conn      *net.TCPConn
	contested bool
}

// callers tells two requests in flight from one that merely outlasts its sender's interest.
type callers struct {
	mu      sync.Mutex
	present []*caller
}

func (c *callers) enter(key string, conn *net.TCPConn) *caller {
	c.mu.Lock()
	defer c.mu.Unlock()
	entering := &caller{key: key, conn: conn}
	for _, other := range c.present {
		if key != "" && other.key == key && !hungUp(other.conn) && !hungUp(conn) {
			other.contested, entering.contested = true, true
		}
	}
	c.present = append(c.present, entering)
	return entering
}

func (c *callers) leave(leaving *caller) (contested bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.present = slices.DeleteFunc(c.present, func(other *caller) bool { return other == leaving })
	return leaving.contested
}

// hungUp asks the kernel, because a request's context learns of it only some time later.
func hungUp(conn *net.TCPConn) bool {
	gone := true
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
			gone = n <= 0 && !errors.Is(err, syscall.EAGAIN)
		})
	}
	return gone
}
