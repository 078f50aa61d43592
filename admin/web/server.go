package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"
)

// Listening is the message that is logged with the listener's address.
const Listening = "admin listener is up"

const (
	// RequestTimeout ends a request's context.
	RequestTimeout = 30 * time.Second
	// stopPatience is how long a stop waits for requests under way.
	stopPatience = 5 * time.Second
)

// Serve answers requests until the function that it returns is called.
func (b *Backend) Serve(l net.Listener, routes http.Handler) (stop func()) {
	// net/http's own complaints are about clients, and only a panic is our fault.
	complaints, _ := zap.NewStdLogAt(b.Log, zap.DebugLevel) // the level is valid
	server := &http.Server{
		Handler: b.guard(routes), ErrorLog: complaints, MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: RequestTimeout, WriteTimeout: 2 * RequestTimeout, IdleTimeout: 2 * time.Minute,
	}
	go func() {
		if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
			b.Log.Error("the admin listener has failed: restart the relay to have it back", zap.Error(err))
		}
	}()
	b.Log.Info(Listening, zap.Stringer("address", l.Addr()))
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), stopPatience)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}
}

// guard gives each request its deadline, and each answer the strictest headers, which a page may replace.
func (b *Backend) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		defer func() {
			if cause := recover(); cause != nil {
				b.Log.Error("a request to the admin listener met a bug: please report it", zap.Any("panic", cause), zap.Stack("stack"))
				panic(http.ErrAbortHandler)
			}
		}()
		ctx, cancel := context.WithTimeout(r.Context(), RequestTimeout)
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}
