package tracing

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap/zaptest/observer"

	"github.com/outbox-relay/outbox-relay/internal/testcert"
	"github.com/outbox-relay/outbox-relay/relay/event"
)

// failureOfAnExport exports one span, and returns the cause that the log gives.
func failureOfAnExport(t *testing.T, tracer *Tracer, logs *observer.ObservedLogs) any {
	tracer.Start(http.Header{}, receiver, &event.Event{}, 0, time.Now()).End(200, "")
	require.NoError(t, tracer.provider.ForceFlush(t.Context()))
	require.Equal(t, 1, logs.Len())
	return logs.All()[0].ContextMap()["error"]
}

func TestRedirectIsNotFollowed(t *testing.T) {
	var followed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { followed.Store(true) }))
	defer elsewhere.Close()
	tracer, logs := start(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
	require.Equal(t, "the collector answered 307", failureOfAnExport(t, tracer, logs))
	require.False(t, followed.Load())
}

func TestCertificatesComeFromTheVariables(t *testing.T) {
	collector, own := testcert.New(t, "collector"), testcert.New(t, "relay")
	for name, pem := range map[string]string{
		"CERTIFICATE": own.Cert, "TRACES_CERTIFICATE": collector.Cert, "CLIENT_CERTIFICATE": own.Cert, "CLIENT_KEY": own.Key,
	} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(pem), 0o600))
		t.Setenv("OTEL_EXPORTER_OTLP_"+name, path)
	}
	server := collector.Serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }, own)
	tracer, logs := startAt(t, server.URL)
	require.Equal(t, "the collector answered 418", failureOfAnExport(t, tracer, logs))
}

func TestTimeoutComesFromItsVariable(t *testing.T) {
	t.Setenv("OTEL_BSP_EXPORT_TIMEOUT", "3600000")
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "50")
	tracer, logs := start(t, func(_ http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		select {
		case <-req.Context().Done():
		case <-time.After(5 * time.Second): // within the default timeout
		}
	})
	require.Regexp(t, "in time|timeout", failureOfAnExport(t, tracer, logs))
}
