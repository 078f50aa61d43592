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

func TestTraceparent(t *testing.T) {
	for text, valid := range map[string]bool{
		sampled: true, "01" + sampled[2:] + "-more": true,
		sampled + "-more": false, "01" + sampled[2:] + "0": false, "ff" + sampled[2:]: false, strings.ToUpper(sampled): false, sampled[:54]: false,
		"00-" + strings.Repeat("0", 32) + sampled[35:]: false, sampled[:36] + strings.Repeat("0", 16) + "-01": false, sampled + "\n": false,
	} {
		_, ok := parseTraceparent([]string{text})
		require.Equal(t, valid, ok, text)
	}
	_, ok := parseTraceparent([]string{sampled, sampled})
	require.False(t, ok)
}

func FuzzTraceparent(f *testing.F) {
	f.Add(sampled)
	f.Add("cc" + sampled[2:] + "-x")
	f.Fuzz(func(t *testing.T, text string) {
		if c, ok := parseTraceparent([]string{text}); ok {
			require.Equal(t, text[2:53], c.traceparent()[2:53])
		}
	})
}

func TestSampler(t *testing.T) {
	yes, _ := parseTraceparent([]string{sampled})
	no := yes
	no.flags = 0
	for s, want := range map[Sampler][3]bool{
		{1, true}: {true, false, true}, {0, true}: {true, false, false}, {1, false}: {true, true, true}, {0, false}: {false, false, false},
	} {
		require.Equal(t, want, [3]bool{s.child(yes, true).sampled(), s.child(no, true).sampled(), s.child(spanContext{}, false).sampled()}, s)
	}
	kept := 0
	for i := range 256 {
		if yes.trace[8] = byte(i); (Sampler{Ratio: 0.25}).child(yes, true).sampled() {
			kept++
		}
	}
	require.Equal(t, 64, kept)
}

func TestCollectorThatHangsCostsABoundedQueueAndTwoLines(t *testing.T) {
	var well atomic.Bool
	hung, answer := make(chan struct{}, 1), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !well.Load() {
			hung <- struct{}{}
			<-answer
			well.Store(true)
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	address, err := url.Parse(server.URL)
	require.NoError(t, err)
	core, logs := observer.New(zap.InfoLevel)
	tracer := New(&Options{URL: address, Timeout: time.Hour, Delay: time.Hour, BatchSize: 10, QueueSize: 100, Sampler: Sampler{Ratio: 1}}, "", zap.New(core))
	attempts := func(n int) {
		for range n {
			tracer.Start(http.Header{}, receiver, &event.Event{}, 0, time.Now()).End(200, "")
		}
	}
	attempts(10)
	<-hung
	attempts(10_000)
	close(answer)
	require.Eventually(t, func() bool { return logs.Len() >= 3 }, time.Minute, time.Millisecond)
	tracer.Close()

	lines := logs.All()[1:]
	require.Len(t, lines, 2)
	require.Equal(t, "the collector answered 503", lines[0].ContextMap()["error"])
	require.EqualValues(t, 10_000-100, lines[1].ContextMap()["dropped"])
}
