package tracing

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.uber.org/zap"
	"google.golang.org/grpc/status"
)

// warnEvery is the least time between warnings, for a collector that comes and goes.
const warnEvery = 5 * time.Minute

// exporter logs when exports begin to fail and when they work again, where the SDK would log each failure.
type exporter struct {
	sdktrace.SpanExporter
	log        *zap.Logger
	timeout    time.Duration
	overflowed atomic.Uint32 // the SDK's count of spans that found the queue full

	mu       sync.Mutex
	counted  uint32 // how many of those dropped has had
	dropped  int    // since the log last gave the number
	failing  bool   // and the log has said so
	warnedAt time.Time
}

func (e *exporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	if e.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, e.timeout)
		defer cancel()
	}
	e.report(e.SpanExporter.ExportSpans(ctx, spans), len(spans))
	return nil
}

func (e *exporter) report(err error, spans int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	overflowed := e.overflowed.Load()
	e.dropped, e.counted = e.dropped+int(overflowed-e.counted), overflowed
	if err != nil {
		e.dropped += spans
	}
	switch {
	case err == nil && e.failing:
		e.log.Info("spans are being exported again", zap.Int("dropped", e.dropped))
		e.failing, e.dropped = false, 0
	case e.failing || time.Since(e.warnedAt) < warnEvery:
	case err != nil:
		e.log.Warn("spans can't be exported, which does not affect delivery: check the collector, "+
			"OTEL_EXPORTER_OTLP_ENDPOINT, and that OTEL_EXPORTER_OTLP_PROTOCOL suits its port", zap.String("error", explain(err)))
		e.failing, e.warnedAt = true, time.Now()
	case e.dropped > 0:
		e.log.Warn("spans were dropped: sample fewer with OTEL_TRACES_SAMPLER, or raise OTEL_BSP_MAX_QUEUE_SIZE", zap.Int("dropped", e.dropped))
		e.dropped, e.warnedAt = 0, time.Now()
	}
}

// explain stands in for an export error's own text. That quotes the URL's
// path and the collector's answer, which may repeat the token that it refused.
func explain(err error) string {
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return cause.Error()
	}
	if cause, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return cause.Error()
	}
	if s, ok := status.FromError(err); ok {
		return "gRPC status " + s.Code().String()
	}
	// The SDK has no type for a refusal.
	if m := regexp.MustCompile(`failed to send to \S+ (\d{3})\b`).FindStringSubmatch(err.Error()); m != nil {
		return "the collector answered " + m[1]
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "the collector did not take them in time"
	}
	return "the collector did not accept them all, or does not speak this protocol"
}
