package tracing

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxText bounds each text in a span, so that a queue's length bounds its memory.
const maxText = 512

// message is a protocol buffer. The field numbers are those of opentelemetry/proto/trace/v1/trace.proto.
type message []byte

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// text leaves out what is not UTF-8, for which a collector would refuse the whole batch.
func (m message) text(field protowire.Number, value string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), strings.ToValidUTF8(value, ""))
}

func (m message) number(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) time(field protowire.Number, t time.Time) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), uint64(t.UnixNano()))
}

// attribute appends a KeyValue, given its AnyValue.
func (m message) attribute(field protowire.Number, key string, value message) message {
	return m.bytes(field, make(message, 0, 128).text(1, key).bytes(2, value))
}

// encode makes a Span. failure is empty for a success.
func (s *Span) encode(status int, failure string, end time.Time) message {
	const kindClient, statusError = 3, 2
	m := make(message, 0, 448).bytes(1, s.trace[:]).bytes(2, s.span[:]).text(3, s.state)
	if s.parent != (spanID{}) {
		m = m.bytes(4, s.parent[:])
	}
	m = m.text(5, "POST").number(6, kindClient).time(7, s.start).time(8, end)

	var scratch [96]byte
	text := func(key, value string) {
		m = m.attribute(9, key, message(scratch[:0]).text(1, value[:min(len(value), maxText)]))
	}
	number := func(key string, value int) {
		if value != 0 {
			m = m.attribute(9, key, message(scratch[:0]).number(3, value))
		}
	}
	text("http.request.method", "POST")
	text("url.full", s.to.Origin())
	text("server.address", s.to.URL.Hostname())
	number("server.port", s.port())
	number("http.request.resend_count", s.resends)
	number("http.response.status_code", status)
	text("outbox.endpoint", s.to.Name)
	text("outbox.event.id", s.event.ID)
	text("outbox.event.type", s.event.Type)
	if failure != "" {
		text("error.type", failure)
		m = m.bytes(15, message{}.number(3, statusError))
	}
	return m
}

func (s *Span) port() int {
	if port, err := strconv.Atoi(s.to.URL.Port()); err == nil {
		return port
	}
	if s.to.URL.Scheme == "http" {
		return 80
	}
	return 443
}

// origin is what all spans have in common: a Resource and an InstrumentationScope.
type origin struct{ resource, scope message }

func newOrigin(attributes map[string]string, version string) (o origin) {
	all := map[string]string{"service.name": "outbox-relay", "service.version": version}
	maps.Copy(all, attributes)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		o.resource = o.resource.attribute(1, key, message{}.text(1, all[key]))
	}
	o.scope = o.scope.text(1, "outbox-relay").text(2, version)
	return o
}

// request makes an ExportTraceServiceRequest.
func (o origin) request(spans []message) message {
	scopeSpans := message{}.bytes(1, o.scope)
	for _, span := range spans {
		scopeSpans = scopeSpans.bytes(2, span)
	}
	return message{}.bytes(1, message{}.bytes(1, o.resource).bytes(2, scopeSpans))
}
