package tracing

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
)

const sampled = "00-7a1c9e0f52d84b36a0c4e1f8b9d27c55-3e8f1b6c9a0d4e72-01"

var receiver = &endpoint.Endpoint{Name: "shop", URL: &url.URL{Scheme: "https", Host: "receiver.test"}}

func TestOffAllocatesNothing(t *testing.T) {
	off, h, ev := New(nil, "", nil), http.Header{"Traceparent": {sampled}}, &event.Event{}
	defer off.Close()
	require.Zero(t, testing.AllocsPerRun(100, func() { off.Start(h, receiver, ev, 1, time.Now()).End(500, "status") }))
	require.Equal(t, http.Header{"Traceparent": {sampled}}, h)
}

// start returns a tracer whose collector is the handler.
func start(t *testing.T, collector http.HandlerFunc) (*Tracer, *observer.ObservedLogs) {
	server := httptest.NewServer(collector)
	t.Cleanup(server.Close)
	return startAt(t, server.URL)
}

func startAt(t *testing.T, collector string) (*Tracer, *observer.ObservedLogs) {
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", collector)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "3600000")
	core, logs := observer.New(zap.InfoLevel)
	tracer := New(&Options{}, "", zap.New(core))
	t.Cleanup(tracer.Close)
	logs.TakeAll()
	return tracer, logs
}

func TestOddEventSpoilsNoBatchAndKeepsItsTracestate(t *testing.T) {
	sizes := make(chan int64, 1)
	tracer, logs := start(t, func(_ http.ResponseWriter, req *http.Request) { sizes <- req.ContentLength })
	for _, state := range []string{"a=1, b=2", "Not valid", strings.Repeat("a", 1<<20)} {
		h := http.Header{"Traceparent": {sampled}, "Tracestate": {state}}
		tracer.Start(h, receiver, &event.Event{Type: "\xff" + strings.Repeat("é", 1<<20)}, 0, time.Now()).End(0, "")
		require.Equal(t, state, h.Get("Tracestate"))
		require.NotEqual(t, sampled, h.Get("Traceparent"))
	}
	tracer.Close()
	require.Empty(t, logs.All())
	require.Less(t, <-sizes, int64(4096))
}

func TestCollectorThatHangsCostsABoundedQueueAndTwoLines(t *testing.T) {
	t.Setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "10")
	t.Setenv("OTEL_BSP_MAX_QUEUE_SIZE", "100")
	t.Setenv("OTEL_BSP_EXPORT_TIMEOUT", "3600000")
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000")
	var requests atomic.Int32
	hung, answer := make(chan struct{}), make(chan struct{})
	tracer, logs := start(t, func(w http.ResponseWriter, _ *http.Request) {
		n := requests.Add(1)
		if n == 1 {
			close(hung)
			<-answer
		}
		if n <= 3 {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	attempts := func(n int) {
		for range n {
			tracer.Start(http.Header{}, receiver, &event.Event{}, 0, time.Now()).End(200, "")
		}
	}
	attempts(10)
	<-hung
	attempts(10_000)
	close(answer)
	require.NoError(t, tracer.provider.ForceFlush(t.Context()))

	lines := logs.All()
	require.Len(t, lines, 2)
	require.Equal(t, "the collector answered 401", lines[0].ContextMap()["error"])
	require.EqualValues(t, 10_000-100+3*10, lines[1].ContextMap()["dropped"])
}
