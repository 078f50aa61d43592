package harness

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
)

// Secret signs the requests of every world.
const Secret = "whsec_aGFybmVzcy1zaWduaW5nLWtleS0wMTIzNDU2Nzg5YWI="

// Request is a webhook that arrived.
type Request struct {
	ID      string
	Attempt int // counts the arrivals of this id, from 1
	At      time.Time
	Header  http.Header
	Body    []byte
	Status  int // 0 until it has been answered

	// Gone is closed if the relay hangs up.
	Gone <-chan struct{}
}

// Answer decides a request's status, and may set headers. It may block.
type Answer func(r *Request, header http.Header) (status int)

// Receiver records webhooks. One whose signature does not verify fails the test.
type Receiver struct {
	URL string
	t   *testing.T

	mu       sync.Mutex
	answer   Answer
	requests []*Request
	arrivals map[string]int
	accepted []string // ids, in the order of their first 2xx
	done     map[string]bool
	changed  chan struct{}
}

// NewReceiver starts a receiver that answers 200.
func NewReceiver(t *testing.T) *Receiver {
	r := &Receiver{t: t, arrivals: map[string]int{}, done: map[string]bool{}, changed: make(chan struct{})}
	r.AnswerStatus(http.StatusOK)
	verifier, err := standardwebhooks.NewWebhook(Secret)
	require.NoError(t, err)
	r.URL = Serve(t, func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			panic(http.ErrAbortHandler) // the relay was killed
		}
		if err := verifier.Verify(body, req.Header); err != nil {
			t.Errorf("webhook %s does not verify: %v", req.Header.Get("Webhook-Id"), err)
		}
		w.WriteHeader(r.receive(&Request{
			ID: req.Header.Get("Webhook-Id"), At: time.Now(), Header: req.Header, Body: body, Gone: req.Context().Done(),
		}, w.Header()))
	})
	return r
}

// Serve runs a handler on loopback until the test ends, and returns its URL.
func Serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func (r *Receiver) receive(req *Request, header http.Header) int {
	var answer Answer
	r.change(func() {
		r.arrivals[req.ID]++
		req.Attempt, answer = r.arrivals[req.ID], r.answer
		r.requests = append(r.requests, req)
	})
	status := answer(req, header)
	r.change(func() {
		if req.Status = status; status/100 == 2 && !r.done[req.ID] {
			r.done[req.ID], r.accepted = true, append(r.accepted, req.ID)
		}
	})
	return status
}

func (r *Receiver) change(fn func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
	close(r.changed)
	r.changed = make(chan struct{})
}

// Answer sets how later requests are answered.
func (r *Receiver) Answer(answer Answer) { r.change(func() { r.answer = answer }) }

// AnswerStatus answers later requests with one status.
func (r *Receiver) AnswerStatus(status int) {
	r.Answer(func(*Request, http.Header) int { return status })
}

// Hold keeps requests with these ids unanswered until release is called, and accepts all others.
func (r *Receiver) Hold(ids ...string) (release func()) {
	released := make(chan struct{})
	r.Answer(func(req *Request, _ http.Header) int {
		if slices.Contains(ids, req.ID) {
			select {
			case <-released:
			case <-req.Gone:
				return http.StatusServiceUnavailable
			}
		}
		return http.StatusOK
	})
	return func() { close(released) }
}

// Requests lists the requests so far, or those of the given ids, in the order of arrival.
func (r *Receiver) Requests(ids ...string) (requests []Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, req := range r.requests {
		if len(ids) == 0 || slices.Contains(ids, req.ID) {
			requests = append(requests, *req)
		}
	}
	return requests
}

// Accepted lists the ids that got a 2xx, each once, in the order in which they first did.
func (r *Receiver) Accepted() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.accepted)
}

// Await waits until each id has been accepted.
func (r *Receiver) Await(ids ...string) {
	r.t.Helper()
	for _, id := range ids {
		r.await(func() bool { return r.done[id] }, "%s to be accepted", id)
	}
}

// AwaitCount waits until n different ids have been accepted.
func (r *Receiver) AwaitCount(n int) {
	r.t.Helper()
	r.await(func() bool { return len(r.accepted) >= n }, "%d events to be accepted", n)
}

// AwaitArrival waits until id has arrived n times, answered or not, and returns the nth.
func (r *Receiver) AwaitArrival(id string, n int) Request {
	r.t.Helper()
	r.await(func() bool { return r.arrivals[id] >= n }, "arrival %d of %s", n, id)
	return r.Requests(id)[n-1]
}

func (r *Receiver) await(reached func() bool, format string, args ...any) {
	r.t.Helper()
	timeout := time.After(Patience)
	for {
		r.mu.Lock()
		ok, changed, requests, accepted := reached(), r.changed, len(r.requests), len(r.accepted)
		r.mu.Unlock()
		if ok {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			r.t.Fatalf("gave up waiting for "+format+", after %d requests with %d events accepted", append(args, requests, accepted)...)
		}
	}
}
