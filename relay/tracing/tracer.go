// Package tracing makes an OpenTelemetry client span of each attempt. The SDK
// samples, batches and exports them, and reads its own OTEL_ variables.
package tracing

import (
	"context"
	"net/url"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"
)

// flushTimeout is all that a dead collector can add to a stop.
const flushTimeout = 2 * time.Second

// Options are what the SDK leaves to its caller.
type Options struct {
	GRPC bool
	// Collector is the scheme and host that the SDK will find in its variables, for display.
	Collector url.URL
	// Local is set if they name none. The SDK would then use TLS to localhost, where the specification does not.
	Local bool
}

// Tracer traces attempts. A nil one does nothing, and leaves the event's traceparent as it is.
type Tracer struct {
	provider *sdktrace.TracerProvider
	spans    trace.Tracer
	exporter *exporter
}

// New starts a tracer, which must be closed. It returns nil if o is nil, or if the SDK refuses its variables.
func New(o *Options, version string, log *zap.Logger) *Tracer {
	if o == nil {
		return nil
	}
	ctx, e := context.Background(), &exporter{log: log, timeout: exportTimeout()}
	captureSDKLog(log, &e.overflowed)
	var err error
	if e.SpanExporter, err = otlptrace.New(ctx, o.client()); err != nil {
		log.Warn("tracing is off: check the OTEL_EXPORTER_OTLP_ variables", zap.Error(err))
		return nil
	}
	// The provider reads the variables again, and reports what is wrong with them.
	service, _ := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "outbox-relay"), attribute.String("service.version", version)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(e), sdktrace.WithResource(service))
	log.Info("tracing", zap.String("collector", o.Collector.Host))
	return &Tracer{provider, provider.Tracer("outbox-relay", trace.WithInstrumentationVersion(version)), e}
}

// Close exports the spans that are left, unless that takes long.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		t.exporter.report(err, 0)
	}
}
