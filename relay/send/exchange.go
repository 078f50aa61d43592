package send

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	maxResponseHeaders = 64 << 10
	// oneWrite is a body that any socket's buffer takes at once.
	oneWrite = 8 << 10
	// lastBytesTime is how long a request that has been refused may take to finish leaving.
	lastBytesTime = 50 * time.Millisecond
)

// exchange is one attempt on the wire. Exchanges are reused, for their buffers.
type exchange struct {
	path     path
	deadline time.Time
	header   http.Header // what the event, the endpoint and the trace add; usually nothing
	signed   []byte      // the dialect's header lines
	head     []byte      // the request, with the pieces of its body that fit in one write
	body     [][]byte    // the others
	pieces   [3][]byte
}

var exchanges = sync.Pool{New: func() any { return &exchange{header: http.Header{}} }}

func (x *exchange) release() {
	if cap(x.head) <= 2*oneWrite {
		clear(x.header)
		*x = exchange{header: x.header, signed: x.signed[:0], head: x.head[:0]}
		exchanges.Put(x)
	}
}

// roundTrip returns an error if no answer came. It follows no redirect.
func (c *Client) roundTrip(ctx context.Context, x *exchange) (Result, error) {
	key := x.path.poolKey()
	for idle := c.idle.take(key); idle != nil; idle = c.idle.take(key) {
		result, heard, err := c.converse(ctx, x, idle)
		// Without a reply, the receiver may just have given up on the connection.
		// The rest of the pool may be as stale, and a request that crashes it must not try them all.
		if heard || ctx.Err() != nil || !time.Now().Before(x.deadline) {
			return result, err
		}
		if !errors.Is(err, errStale) {
			break
		}
	}
	fresh, err := c.connectTo(ctx, x, key)
	if err != nil {
		return Result{}, err
	}
	result, _, err := c.converse(ctx, x, fresh)
	return result, err
}

// converse makes the request on a connection, and then keeps or closes that.
func (c *Client) converse(ctx context.Context, x *exchange, cn *conn) (result Result, heard bool, err error) {
	_ = cn.SetDeadline(x.deadline)
	cn.abortWith(ctx)
	writeErr := cn.ask(x.head, len(x.body) == 0)
	if errors.Is(writeErr, errStale) {
		cn.abort()
		return result, false, writeErr
	}
	// A receiver may answer, with 413 for one, before it has read a large request, and never read the rest.
	// So the answer is read beside the writing, and whatever becomes of it.
	var writing chan error
	if len(x.body) > 0 && writeErr == nil {
		writing = make(chan error, 1)
		go func() {
			buffers := net.Buffers(slices.Clone(x.body)) // writing uses it up, and it may be sent again
			_, err := buffers.WriteTo(cn.Conn)
			writing <- err
		}()
	}

	cn.limit.N = maxResponseHeaders
	_, err = cn.in.Peek(1)
	heard = err == nil
	reusable := false
	if heard {
		result, reusable, err = readResponse(x, cn)
		// Some servers give up on an idle connection with these words, which may cross a request.
		heard = reusable || result.Status != http.StatusRequestTimeout
	}
	if writing != nil {
		// One that accepts first and reads later must get it all, since it won't be sent again.
		if !result.OK() {
			_ = cn.SetWriteDeadline(time.Now().Add(lastBytesTime))
		}
		writeErr = <-writing
		if result.OK() && (errors.Is(writeErr, os.ErrDeadlineExceeded) || errors.Is(writeErr, net.ErrClosed)) {
			result, err = Result{}, writeErr // it was we who cut the request short
		}
	}
	if ctx.Err() == nil && reusable && writeErr == nil && cn.drained() {
		c.idle.put(cn, time.Now())
	} else {
		cn.abort()
	}
	return result, heard, err
}
