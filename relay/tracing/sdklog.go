package tracing

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.uber.org/zap"
	"google.golang.org/grpc/grpclog"
)

// sdkLog takes what the SDK would print to stderr as plain text. It passes on each
// complaint once, without the values: a key given in place of its path would be one.
type sdkLog struct {
	log        *zap.Logger
	overflowed *atomic.Uint32
	said       sync.Map
}

func captureSDKLog(log *zap.Logger, overflowed *atomic.Uint32) {
	s := &sdkLog{log: log, overflowed: overflowed}
	otel.SetLogger(logr.New(s))
	// These are about the sampler and the resource, and quote nothing. An export's error never gets here.
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { s.warn(err.Error(), nil) }))
	grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, io.Discard))
}

func (s *sdkLog) Error(_ error, message string, pairs ...any) { s.warn(message, pairs) }

func (s *sdkLog) Info(level int, message string, pairs ...any) {
	const warning = 1
	// A debug line before each export is where the SDK gives this count.
	if n, ok := find[uint32](pairs, "total_dropped"); ok {
		s.overflowed.Store(n)
	} else if _, named := find[string](pairs, variableKey); named || level <= warning {
		s.warn(message, pairs)
	}
}

const variableKey = "environment variable"

func (s *sdkLog) warn(problem string, pairs []any) {
	if name, ok := find[string](pairs, variableKey); ok {
		problem = name + ": " + problem
	}
	if _, again := s.said.LoadOrStore(problem, true); !again {
		s.log.Warn("the OpenTelemetry SDK reports a problem, and carries on: check the OTEL_ variables", zap.String("problem", problem))
	}
}

func find[T any](pairs []any, key string) (value T, ok bool) {
	for i := 0; i+1 < len(pairs) && !ok; i += 2 {
		if pairs[i] == key {
			value, ok = pairs[i+1].(T)
		}
	}
	return value, ok
}

func (*sdkLog) Init(logr.RuntimeInfo)            {}
func (*sdkLog) Enabled(int) bool                 { return true }
func (s *sdkLog) WithValues(...any) logr.LogSink { return s }
func (s *sdkLog) WithName(string) logr.LogSink   { return s }
