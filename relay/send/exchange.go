package send

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"
)

// maxRewinds bounds the resends that net/http makes by itself. Given an
// Idempotency-Key, it would try a request that crashes the receiver on every
// connection in the pool.
const maxRewinds = 2

var errRewinds = errors.New("the receiver keeps closing the connection without answering")

// exchange is the state of one attempt on the wire. It is also the request's
// context, which is how a dial finds its path and deadline.
type exchange struct {
	context.Context
	cancel   context.CancelFunc
	deadline time.Time
	path     path
	// timer cancels the context. Unlike a context's own deadline it can be
	// brought forward, so one timer serves the whole attempt.
	timer *time.Timer

	body    [][]byte
	rewinds int
	// These save allocations: pieces backs body, and first is its first reader.
	pieces [3][]byte
	first  bytes.Reader
	opened bool

	trace            httptrace.ClientTrace
	reused, answered atomic.Bool
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func newExchange(ctx context.Context, p path, deadline time.Time) *exchange {
	x := &exchange{path: p, deadline: deadline}
	x.trace.GotConn = func(info httptrace.GotConnInfo) { x.reused.Store(info.Reused) }
	x.trace.GotFirstResponseByte = func() { x.answered.Store(true) }
	x.Context, x.cancel = context.WithCancel(httptrace.WithClientTrace(ctx, &x.trace))
	x.timer = time.AfterFunc(time.Until(deadline), x.cancel)
	return x
}

func (x *exchange) Value(key any) any {
	if _, ok := key.(exchangeKey); ok {
		return x
	}
	return x.Context.Value(key)
}

func (x *exchange) close() {
	x.timer.Stop()
	x.cancel()
}

// endWithin brings the deadline forward.
func (x *exchange) endWithin(d time.Duration) {
	if d < time.Until(x.deadline) {
		x.timer.Reset(d)
	}
}

// metStaleConnection reports whether a failure may mean only that the receiver
// had given up on a connection from the pool. net/http's own check misses a
// write that fails halfway, and HTTP/2.
func (x *exchange) metStaleConnection() bool {
	return x.reused.Load() && !x.answered.Load() && x.Err() == nil
}

func (x *exchange) request(h http.Header) *http.Request {
	req := http.Request{Method: http.MethodPost, URL: x.path.poolURL(), Host: x.path.ep.URL.Host, Header: h, Body: x.openBody(), GetBody: x.rewind}
	for _, piece := range x.body {
		req.ContentLength += int64(len(piece))
	}
	x.rewinds = 0
	return req.WithContext(x)
}

func (x *exchange) openBody() io.ReadCloser {
	if len(x.body) == 1 {
		reader := &x.first
		if x.opened {
			reader = new(bytes.Reader) // a failed write may still be reading the last one
		}
		x.opened = true
		reader.Reset(x.body[0])
		// net/http knows this pair of types, and sends headers and body in one write.
		return io.NopCloser(reader)
	}
	pieces := net.Buffers(slices.Clone(x.body)) // reading uses up the list
	return io.NopCloser(&pieces)
}

func (x *exchange) rewind() (io.ReadCloser, error) {
	if x.rewinds++; x.rewinds > maxRewinds {
		return nil, errRewinds
	}
	return x.openBody(), nil
}
