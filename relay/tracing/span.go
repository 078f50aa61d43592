package tracing

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/event"
)

// maxText bounds each text in a span, so that a queue's length bounds its memory.
const maxText = 512

// Span is an attempt that is being recorded. The zero one does nothing.
type Span struct{ span trace.Span }

// Start continues the trace that a request's headers name, or begins one, and makes
// the headers name the new span. It returns the zero Span unless that is sampled.
func (t *Tracer) Start(h http.Header, to *endpoint.Endpoint, ev *event.Event, resends int, now time.Time) Span {
	if t == nil {
		return Span{}
	}
	// The propagator works on a copy, or it would rewrite the application's tracestate.
	carrier := propagation.MapCarrier{"traceparent": h.Get("Traceparent")}
	if state := h.Get("Tracestate"); len(state) <= maxText {
		carrier["tracestate"] = state
	}
	ctx := propagation.TraceContext{}.Extract(context.Background(), carrier)
	parent := trace.SpanContextFromContext(ctx)
	ctx, span := t.spans.Start(ctx, http.MethodPost, trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(now))
	if !parent.IsValid() {
		h.Del("Tracestate") // it belongs to no trace
	} else if !parent.IsSampled() && !span.IsRecording() {
		return Span{}
	}
	propagation.TraceContext{}.Inject(ctx, carrier)
	h.Set("Traceparent", carrier["traceparent"])
	if !span.IsRecording() {
		return Span{}
	}
	span.SetAttributes(
		text("http.request.method", http.MethodPost), text("url.full", to.Origin()),
		text("server.address", to.URL.Hostname()), attribute.Int("server.port", port(to.URL)),
		text("outbox.endpoint", to.Name), text("outbox.event.id", ev.ID), text("outbox.event.type", ev.Type))
	if resends > 0 {
		span.SetAttributes(attribute.Int("http.request.resend_count", resends))
	}
	return Span{span}
}

// End records the response's status or, if that is 0, the kind of failure.
// It takes no error's text, since that may quote the receiver.
func (s Span) End(status int, cause string) {
	if s.span == nil {
		return
	}
	if status != 0 {
		s.span.SetAttributes(attribute.Int("http.response.status_code", status))
		cause = strconv.Itoa(status)
	}
	if status/100 != 2 {
		s.span.SetAttributes(text("error.type", cmp.Or(cause, "_OTHER")))
		s.span.SetStatus(codes.Error, "")
	}
	s.span.End()
}

// text leaves out what is not UTF-8, which would fail the whole batch. It
// copies, so that a queued span does not keep a long value alive.
func text(key, value string) attribute.KeyValue {
	return attribute.String(key, strings.ToValidUTF8(strings.Clone(value[:min(len(value), maxText)]), ""))
}

func port(u *url.URL) int {
	if port, err := strconv.Atoi(u.Port()); err == nil {
		return port
	}
	if u.Scheme == "http" {
		return 80
	}
	return 443
}
