// Package tracing makes an OpenTelemetry client span of each attempt, and exports it by OTLP.
//
// It does without the OpenTelemetry SDK, whose pages would be resident in every
// relay, tracing or not: 3 MiB, and 7 with an exporter, of a budget of 64.
package tracing

import (
	"crypto/tls"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Options say which spans are made, and where they go.
type Options struct {
	// URL is where to POST. For gRPC only its scheme and host count.
	URL     *url.URL
	GRPC    bool
	Gzip    bool
	Headers http.Header
	TLS     *tls.Config // may be nil
	Timeout time.Duration

	Resource map[string]string
	Sampler  Sampler

	// A batch leaves when it is full, and otherwise after Delay.
	Delay                time.Duration
	BatchSize, QueueSize int
}

// Tracer traces attempts. A nil one does nothing, and leaves the event's traceparent as it is.
type Tracer struct {
	sampler Sampler
	*exporter
}

// New starts a tracer, which must be closed. It returns nil if o is nil.
func New(o *Options, version string, log *zap.Logger) *Tracer {
	if o == nil {
		return nil
	}
	log.Info("tracing", zap.String("collector", o.URL.Host))
	return &Tracer{o.Sampler, startExporter(o, version, log)}
}

// Close exports the spans that are left, unless that takes long.
func (t *Tracer) Close() {
	if t != nil {
		t.stop()
	}
}

// Span is an attempt that is being recorded. A nil one does nothing.
type Span struct {
	tracer *Tracer
	spanContext
	parent spanID // zero at the root
	state  string

	to      *endpoint.Endpoint
	event   *event.Event
	resends int
	start   time.Time
}

// Start continues the trace that a request's headers name, or begins one, and makes
// the headers name the new span. It returns nil unless the span is sampled.
func (t *Tracer) Start(h http.Header, to *endpoint.Endpoint, ev *event.Event, resends int, now time.Time) *Span {
	if t == nil {
		return nil
	}
	parent, found := parseTraceparent(h["Traceparent"])
	c := t.sampler.child(parent, found)
	if !found {
		delete(h, "Tracestate") // it belongs to no trace
	} else if !c.sampled() && !parent.sampled() {
		return nil
	}
	h["Traceparent"] = []string{c.traceparent()}
	if !c.sampled() {
		return nil
	}
	state := strings.Join(h["Tracestate"], ",")
	if len(state) > maxText {
		state = "" // a part of it would be malformed
	}
	return &Span{tracer: t, spanContext: c, parent: parent.span, state: state, to: to, event: ev, resends: resends, start: now}
}

// End records the response's status or, if that is 0, the kind of failure.
// It takes no error's text, since that may quote the receiver.
func (s *Span) End(status int, cause string) {
	if s == nil {
		return
	}
	switch {
	case status/100 == 2:
		cause = ""
	case status != 0:
		cause = strconv.Itoa(status)
	case cause == "":
		cause = "_OTHER"
	}
	s.tracer.enqueue(s.encode(status, cause, s.start.Add(time.Since(s.start))))
}
