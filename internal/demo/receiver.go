package demo

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/outbox-relay/outbox-relay/signer"
)

type webhook struct{ id, body string }

// receiver is the customer's side: it accepts only what the secret signed.
type receiver struct {
	url      string
	accepted chan webhook
	down     atomic.Bool
	verifier *signer.Verifier
	server   *http.Server
}

func listen(ctx context.Context, secret string) (*receiver, error) {
	verifier, err := signer.NewVerifier(signer.Standard, secret)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the receiver: %w", err)
	}
	r := &receiver{
		url:      "http://" + listener.Addr().String() + "/webhooks",
		accepted: make(chan webhook),
		verifier: verifier,
	}
	r.server = &http.Server{Handler: r, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = r.server.Serve(listener) }()
	return r, nil
}

func (r *receiver) close() { _ = r.server.Close() }

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if r.down.Load() {
		http.Error(w, "down for the demo", http.StatusServiceUnavailable)
		return
	}
	id, body, err := r.verifier.VerifyRequest(req)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	for _, c := range customers {
		if path.Base(req.URL.Path) == c.name && c.answer(w) {
			return
		}
	}
	if strings.HasPrefix(id, shopPrefix) || req.URL.Path != "/webhooks" {
		return
	}
	select {
	case r.accepted <- webhook{id, string(body)}:
		w.WriteHeader(http.StatusNoContent)
	case <-req.Context().Done():
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}
