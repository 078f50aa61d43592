// Package probe is the listener for the probes and /metrics, and its client.
package probe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"
	"time"

	"go.uber.org/zap"
	"golang.org/x/net/netutil"
)

// The paths of the probes.
const (
	Live    = "/healthz"
	Ready   = "/readyz"
	Started = "/startupz"
)

const (
	// maxConnections keeps a client that leaks connections from using up the relay's memory and descriptors.
	maxConnections = 128
	bindEvery      = time.Second
)

// Check passes with a word on the state, or fails with the cause and the fix.
type Check func() (ok bool, text string)

// Handler serves the probes.
func Handler(live, ready, started Check) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET "+Live, live)
	mux.Handle("GET "+Ready, ready)
	mux.Handle("GET "+Started, started)
	return mux
}

func (c Check) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	ok, text := c()
	if !ok {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	fmt.Fprintln(w, text)
}

// Serve answers on addr until stop is called. A port in use is no reason to
// hold back events, and is often that of a relay about to stop, so Serve calls
// busy and takes the port once it is free. Any other failure to bind is an error.
func Serve(addr string, h http.Handler, log *zap.Logger, busy func()) (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	bind := func() (net.Listener, error) { return new(net.ListenConfig).Listen(ctx, "tcp", addr) }
	l, err := bind()
	if errors.Is(err, syscall.EADDRINUSE) {
		busy()
	} else if err != nil {
		cancel()
		return nil, err
	}
	server := &http.Server{Handler: h, ReadTimeout: 5 * time.Second, WriteTimeout: 30 * time.Second, MaxHeaderBytes: 16 << 10}
	// Or idle connections could hold every place, and a probe would find none.
	server.SetKeepAlivesEnabled(false)
	go func() {
		for l == nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(bindEvery):
				l, _ = bind()
			}
		}
		log.Info("serving probes and metrics", zap.Stringer("address", l.Addr()))
		if err := server.Serve(netutil.LimitListener(l, maxConnections)); ctx.Err() == nil {
			log.Error("stopped serving probes and metrics: restart the relay", zap.Error(err))
		}
	}()
	return func() {
		cancel()
		_ = server.Close()
	}, nil
}
