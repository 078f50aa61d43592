package chaos

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	secret         = "whsec_Y2hhb3Mtc2lnbmluZy1rZXktMDEyMzQ1Njc4OWFiY2Q="
	requestTimeout = 2 * time.Second
)

// receiver verifies and records webhooks, and fails at random.
type receiver struct {
	server   *httptest.Server
	verifier *standardwebhooks.Webhook
	callers  callers
	answered atomic.Int64 // with a 2xx

	mu        sync.Mutex
	random    *rand.Rand
	flakiness float64 // scales the odds of each mishap
	down      bool
	requests  []Request
}

// reaction is what the receiver does with one request.
type reaction struct {
	delay  time.Duration
	status int
	drop   bool // the connection, instead of answering
	stall  bool // until the sender gives up, and then act on it all the same
}

type connKey struct{}

func startReceiver(random *rand.Rand) (*receiver, error) {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, err
	}
	r := &receiver{verifier: verifier, random: random, flakiness: 1}
	r.server = httptest.NewUnstartedServer(r)
	r.server.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
	r.server.Start()
	return r, nil
}

func (r *receiver) set(flakiness float64, down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flakiness, r.down = flakiness, down
}

func (r *receiver) react() reaction {
	r.mu.Lock()
	defer r.mu.Unlock()
	odds := func(p float64) bool { return r.random.Float64() < p*r.flakiness }
	switch {
	case r.down || odds(0.01):
		return reaction{status: http.StatusServiceUnavailable}
	case odds(0.01):
		return reaction{status: http.StatusInternalServerError, delay: upTo(r.random, 20*time.Millisecond)}
	case odds(0.002):
		return reaction{status: http.StatusInternalServerError, drop: true}
	case odds(0.003):
		return reaction{status: http.StatusOK, drop: true}
	case odds(0.05):
		return reaction{status: http.StatusOK, delay: upTo(r.random, 40*time.Millisecond)}
	case odds(0.0005):
		// Often long enough for the relay to park it in flight.
		return reaction{status: http.StatusOK, delay: upTo(r.random, requestTimeout*3/4)}
	case odds(0.0002):
		return reaction{status: http.StatusOK, stall: true, delay: upTo(r.random, 200*time.Millisecond)}
	}
	return reaction{status: http.StatusOK}
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	arrived := time.Now()
	body, err := io.ReadAll(req.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // the sender died before the request was whole
	}
	verified := r.verifier.Verify(body, req.Header) == nil
	caller := r.callers.enter(req.Header.Get(keyHeader), req.Context().Value(connKey{}).(*net.TCPConn))

	do := r.react()
	if do.stall {
		<-req.Context().Done()
		time.Sleep(do.delay)
	} else {
		_ = sleep(req.Context(), do.delay)
	}

	// The end is taken before the answer, so whatever the answer sets off arrives later.
	ended := time.Now()
	gone, contested := hungUp(caller.conn), r.callers.leave(caller)
	r.mu.Lock()
	r.requests = append(r.requests, Request{
		ID: req.Header.Get("Webhook-Id"), Body: digest(body), Arrived: arrived, Ended: ended,
		Verified: verified, Accepted: do.status == http.StatusOK, Answered: !do.drop, HungUp: gone, Contested: contested,
	})
	r.mu.Unlock()
	if do.drop {
		panic(http.ErrAbortHandler)
	}
	if do.status == http.StatusOK {
		r.answered.Add(1)
	}
	w.WriteHeader(do.status)
}

// close waits for the requests that are open, and returns all that came.
func (r *receiver) close() []Request {
	r.server.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests
}
