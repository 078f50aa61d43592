package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outbox-relay/outbox-relay/signer"
)

// receiver verifies every request and notes when each event first arrived. It
// shares the cores with the contenders, so it does nothing else.
type receiver struct {
	url    string
	secret string
	down   atomic.Bool // answer 503

	verifier *signer.Verifier
	server   *http.Server
	buffers  sync.Pool
	fail     func(error)

	mu       sync.Mutex
	arrivals []time.Time // by event number
	arrived  int
	first    time.Time
	complete chan struct{} // closed once every event has arrived
}

// listen expects that many events, and calls fail for a request that is wrong.
func listen(ctx context.Context, events int, fail func(error)) (_ *receiver, err error) {
	r := &receiver{fail: fail, arrivals: make([]time.Time, events), complete: make(chan struct{})}
	r.buffers.New = func() any { return new(bytes.Buffer) }
	if err := r.expect(signer.Standard); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r.url = "http://" + listener.Addr().String()
	r.server = &http.Server{Handler: r} //nolint:gosec // Timeouts cost CPU, and only our own senders connect.
	go func() { _ = r.server.Serve(listener) }()
	return r, nil
}

// expect makes a secret for the dialect. It must be called before the first request.
func (r *receiver) expect(d signer.Dialect) (err error) {
	if r.secret, err = signer.GenerateSecret(d); err == nil {
		r.verifier, err = signer.NewVerifier(d, r.secret)
	}
	return err
}

func (r *receiver) close() { _ = r.server.Close() }

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body := r.buffers.Get().(*bytes.Buffer)
	defer r.buffers.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(req.Body); err != nil || r.down.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	// Where an event has several endpoints, the path is the number to add for each.
	offset, _ := strconv.Atoi(req.URL.Path[1:])
	if err := r.accept(req.Header, body.Bytes(), offset); err != nil {
		r.fail(err)
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (r *receiver) accept(header http.Header, body []byte, offset int) error {
	now := time.Now()
	if _, err := r.verifier.Verify(header, body); err != nil {
		return fmt.Errorf("a request did not verify: %w", err)
	}
	n, ok := numberOf(body)
	if n += offset; !ok || n >= len(r.arrivals) {
		return fmt.Errorf("a request holds no payload that was inserted: %q", body)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.arrivals[n].IsZero() {
		return nil
	}
	r.arrivals[n] = now
	r.arrived++
	if r.arrived == 1 {
		r.first = now
	}
	if r.arrived == len(r.arrivals) {
		close(r.complete)
	}
	return nil
}

// wait returns once every event has arrived. After that, arrivals and first
// no longer change.
func (r *receiver) wait(ctx context.Context) error {
	select {
	case <-r.complete:
		return nil
	case <-ctx.Done():
		r.mu.Lock()
		defer r.mu.Unlock()
		return fmt.Errorf("only %d of %d events arrived", r.arrived, len(r.arrivals))
	}
}
