package main

import (
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outbox-relay/outbox-relay/signer"
)

// receiver verifies every request and notes when each delivery was first
// accepted. It shares the cores with the contenders, so it does nothing else.
type receiver struct {
	workload
	url, secret string
	certificate string      // in PEM, under TLS
	down        atomic.Bool // answer 503

	payloads payloads
	verifier *signer.Verifier
	server   *httptest.Server
	buffers  sync.Pool
	fail     func(error)

	mu              sync.Mutex
	seen            []bool      // by delivery: the event's number × fanOut + the endpoint's
	arrivals        []time.Time // likewise
	tried, accepted int
	first           time.Time
	// These are closed once every delivery has had a request, and a success.
	allTried, allAccepted chan struct{}
}

// listen expects the workload's deliveries, and calls fail for a request that is wrong.
func listen(w workload, p payloads, fail func(error)) (_ *receiver, err error) {
	r := &receiver{workload: w, payloads: p, fail: fail}
	r.expect(w.events)
	r.buffers.New = func() any { return new(bytes.Buffer) }
	if r.secret, err = signer.GenerateSecret(w.dialect); err != nil {
		return nil, err
	}
	if r.verifier, err = signer.NewVerifier(w.dialect, r.secret); err != nil {
		return nil, err
	}
	r.server = httptest.NewUnstartedServer(r)
	r.server.Config.ErrorLog = log.New(io.Discard, "", 0) // a sender that stops cuts handshakes short
	if w.tls {
		r.server.StartTLS()
		r.certificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.server.Certificate().Raw}))
	} else {
		r.server.Start()
	}
	r.url = r.server.URL
	return r, nil
}

// expect starts the count afresh.
func (r *receiver) expect(events int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = events
	r.seen, r.arrivals = make([]bool, r.deliveries()), make([]time.Time, r.deliveries())
	r.tried, r.accepted = 0, 0
	r.allTried, r.allAccepted = make(chan struct{}), make(chan struct{})
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body := r.buffers.Get().(*bytes.Buffer)
	defer r.buffers.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(req.Body); err != nil || r.down.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	endpoint, _ := strconv.Atoi(req.URL.Path[1:])
	status, err := r.answer(req.Header, body.Bytes(), endpoint)
	if err != nil {
		r.fail(err)
	}
	time.Sleep(r.delay)
	w.WriteHeader(status)
}

func (r *receiver) answer(header http.Header, body []byte, endpoint int) (status int, _ error) {
	now := time.Now()
	if _, err := r.verifier.Verify(header, body); err != nil {
		return http.StatusUnauthorized, fmt.Errorf("a request did not verify: %w", err)
	}
	n, ok := r.payloads.numberOf(body)

	r.mu.Lock()
	defer r.mu.Unlock()
	if n = n*r.fanOut + endpoint; !ok || n >= len(r.seen) {
		return http.StatusBadRequest, fmt.Errorf("a request holds no payload that was inserted: %.1000q", body)
	}
	if !r.seen[n] {
		r.seen[n] = true
		if r.tried++; r.tried == len(r.seen) {
			close(r.allTried)
		}
		if r.failEvery > 0 && n%r.failEvery == 1 {
			return http.StatusInternalServerError, nil
		}
	}
	if r.arrivals[n].IsZero() {
		r.arrivals[n] = now
		if r.accepted++; r.accepted == 1 {
			r.first = now
		}
		if r.accepted == len(r.arrivals) {
			close(r.allAccepted)
		}
	}
	return http.StatusNoContent, nil
}

// wait returns how many deliveries are accepted, once signal is closed.
func (r *receiver) wait(ctx context.Context, signal chan struct{}) (accepted int, err error) {
	select {
	case <-signal:
	case <-ctx.Done():
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		return 0, fmt.Errorf("only %d of %d deliveries arrived", r.accepted, len(r.arrivals))
	}
	return r.accepted, nil
}

// checkOrder makes sure that each key's events arrived by their numbers. All must have been accepted.
func (r *receiver) checkOrder() error {
	for n := r.keys; r.keys > 0 && n < len(r.arrivals); n++ {
		if r.arrivals[n].Before(r.arrivals[n-r.keys]) {
			return fmt.Errorf("event %d arrived before event %d of the same key", n, n-r.keys)
		}
	}
	return nil
}
