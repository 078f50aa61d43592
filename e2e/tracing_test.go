package e2e

import (
	"compress/gzip"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

const (
	appTrace    = "7a1c9e0f52d84b36a0c4e1f8b9d27c55"
	appSpan     = "3e8f1b6c9a0d4e72"
	traceparent = "00-" + appTrace + "-" + appSpan + "-"
)

// collector decodes OTLP over HTTP and gRPC with OpenTelemetry's own definitions.
type collector struct {
	url string

	mu       sync.Mutex
	raw      string
	resource map[string]string
	spans    map[string]*tracepb.Span // by id
}

func newCollector(t *testing.T) *collector {
	c := &collector{spans: map[string]*tracepb.Span{}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		assert.Equal(t, "Bearer abc", req.Header.Get("Authorization"))
		body, path := io.Reader(req.Body), "/v1/traces"
		if req.Header.Get("Content-Type") == "application/grpc" {
			var frame struct {
				Compressed bool
				Length     uint32
			}
			assert.NoError(t, binary.Read(body, binary.BigEndian, &frame))
			assert.True(t, frame.Compressed && req.ProtoMajor == 2 && req.Header.Get("Grpc-Encoding") == "gzip")
			body, _ = gzip.NewReader(io.LimitReader(body, int64(frame.Length)))
			path = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
			defer w.Write(make([]byte, 5)) //nolint:errcheck // an empty message; the relay would log its loss
		}
		assert.Equal(t, path, req.URL.Path)
		raw, _ := io.ReadAll(body)
		var data tracepb.TracesData // the request's twin, which needs no gRPC
		assert.NoError(t, proto.Unmarshal(raw, &data))
		c.mu.Lock()
		defer c.mu.Unlock()
		c.raw, c.resource = c.raw+string(raw), attributes(data.ResourceSpans[0].Resource.Attributes)
		for _, span := range data.ResourceSpans[0].ScopeSpans[0].Spans {
			c.spans[hex.EncodeToString(span.SpanId)] = span
		}
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func attributes(list []*commonpb.KeyValue) map[string]string {
	all := map[string]string{}
	for _, kv := range list {
		if all[kv.Key] = kv.Value.GetStringValue(); kv.Value.GetIntValue() != 0 {
			all[kv.Key] = fmt.Sprint(kv.Value.GetIntValue())
		}
	}
	return all
}

// parentOf returns the span that a request names as its parent.
func (c *collector) parentOf(t *testing.T, r harness.Request) *tracepb.Span {
	fields := strings.Split(r.Header.Get("Traceparent"), "-")
	require.Equal(t, "01", fields[3])
	require.Contains(t, c.spans, fields[2])
	require.Equal(t, fields[1], hex.EncodeToString(c.spans[fields[2]].TraceId))
	return c.spans[fields[2]]
}

func insertTraced(w *harness.World, id, parent string) {
	w.Exec(`INSERT INTO outbox.events (id, type, key, payload, headers)
		VALUES ($1, 'test', 'MARKER', '["MARKER"]', jsonb_build_object('traceparent', $2::text, 'tracestate', 'shop=eu'))`, id, parent)
}

func TestEachAttemptIsASpanInTheApplicationsTrace(t *testing.T) {
	w := harness.New(t)
	w.Set("OUTBOX_ENDPOINT_URL="+w.Receiver.URL+"/MARKER?MARKER", "OUTBOX_ENDPOINT_HEADERS=X-Key: MARKER", "OUTBOX_ENDPOINT_RETRY=1ms",
		"OTEL_EXPORTER_OTLP_HEADERS=authorization=Bearer%20abc", "OTEL_SERVICE_NAME=shop",
		"OTEL_BSP_SCHEDULE_DELAY=3600000") // so only the stop can have sent them
	w.Receiver.Answer(failFirst(1))
	w.Migrate()
	drain := func(env ...string) {
		out := w.Command(env, "run", "--drain")
		require.Zero(t, out.Status, out.Stderr)
		require.NotContains(t, out.Stderr, "can't be exported")
	}
	insertTraced(w, "off", traceparent+"01")
	drain("OUTBOX_ENDPOINT_RETRY=none")
	require.Equal(t, traceparent+"01", w.Receiver.Requests("off")[0].Header.Get("Traceparent"))
	require.Equal(t, "shop=eu", w.Receiver.Requests("off")[0].Header.Get("Tracestate"))

	for protocol, compression := range map[string]string{"http/protobuf": "none", "grpc": "gzip"} {
		c := newCollector(t)
		relay := w.Run("OTEL_EXPORTER_OTLP_ENDPOINT="+c.url, "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol, "OTEL_EXPORTER_OTLP_COMPRESSION="+compression)
		sampled, unsampled, malformed := "sampled-"+compression, "unsampled-"+compression, "malformed-"+compression
		insertTraced(w, sampled, traceparent+"01")
		insertTraced(w, unsampled, traceparent+"00")
		insertTraced(w, malformed, "00-abc")
		w.Receiver.Await(sampled, unsampled, malformed)
		relay.Stop()
		require.NotContains(t, relay.Log(), "can't be exported")

		c.mu.Lock()
		require.Len(t, c.spans, 4)
		require.Equal(t, "shop", c.resource["service.name"])
		require.NotContains(t, c.raw, "MARKER")
		for i, r := range w.Receiver.Requests(sampled) {
			span := c.parentOf(t, r)
			require.Equal(t, []string{appTrace, appSpan, "shop=eu", "shop=eu"},
				[]string{hex.EncodeToString(span.TraceId), hex.EncodeToString(span.ParentSpanId), span.TraceState, r.Header.Get("Tracestate")})
			require.Equal(t, tracepb.Span_SPAN_KIND_CLIENT, span.Kind)
			require.Less(t, span.StartTimeUnixNano, span.EndTimeUnixNano)
			want := map[string]string{
				"http.request.method": "POST", "url.full": w.Receiver.URL, "server.address": "127.0.0.1", "server.port": strings.Split(w.Receiver.URL, ":")[2],
				"outbox.endpoint": "default", "outbox.event.id": sampled, "outbox.event.type": "test", "http.response.status_code": fmt.Sprint(r.Status),
			}
			if i == 0 {
				want["error.type"] = fmt.Sprint(r.Status)
			} else {
				want["http.request.resend_count"] = "1"
			}
			require.Equal(t, want, attributes(span.Attributes))
			require.Equal(t, i == 0, span.Status.GetCode() == tracepb.Status_STATUS_CODE_ERROR)
		}
		require.Equal(t, traceparent+"00", w.Receiver.Requests(unsampled)[1].Header.Get("Traceparent"))
		root := w.Receiver.Requests(malformed)[0]
		require.Empty(t, c.parentOf(t, root).ParentSpanId)
		require.Empty(t, root.Header.Get("Tracestate"))
		c.mu.Unlock()
	}
}

func TestCollectorThatNeverAnswersHoldsUpNeitherDeliveryNorAStop(t *testing.T) {
	w := harness.New(t)
	exporting := make(chan struct{}, 1)
	hung := harness.Serve(t, func(_ http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		exporting <- struct{}{}
		<-req.Context().Done()
	})
	relay := w.Run("OTEL_EXPORTER_OTLP_ENDPOINT="+hung, "OTEL_EXPORTER_OTLP_TIMEOUT=3600000", "OTEL_BSP_MAX_QUEUE_SIZE=10")
	w.InsertMany("e", 300)
	w.Receiver.AwaitCount(300)
	<-exporting
	relay.Stop()
	require.Equal(t, 1, strings.Count(relay.Log(), "spans can't be exported"))
}

func TestSDKComplaintsAreJSONAndHoldNoSecret(t *testing.T) {
	w := harness.New(t)
	refusing := harness.Serve(t, func(w http.ResponseWriter, req *http.Request) {
		http.Error(w, "unknown token "+req.Header.Get("Authorization"), http.StatusUnauthorized)
	})
	w.Set("OTEL_EXPORTER_OTLP_ENDPOINT="+refusing+"/MARKER", "OTEL_EXPORTER_OTLP_HEADERS=authorization=MARKER,X-Key: MARKER,b=MARKER%",
		"OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE=MARKER", "OTEL_EXPORTER_OTLP_CLIENT_KEY=MARKER", "OTEL_EXPORTER_OTLP_TIMEOUT=10s",
		"OTEL_RESOURCE_ATTRIBUTES=MARKER", "OTEL_TRACES_SAMPLER=MARKER", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=1")
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		relay := w.Run("OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol)
		ids := []string{protocol[:4] + "-1", protocol[:4] + "-2", protocol[:4] + "-3"}
		for _, id := range ids {
			insertTraced(w, id, traceparent+"01")
		}
		w.Receiver.Await(ids...)
		relay.Stop()
		log := relay.Log()
		require.NotContains(t, log, "MARKER")
		for line := range strings.Lines(log) {
			require.True(t, json.Valid([]byte(line)), line)
		}
		for _, once := range []string{"spans can't be exported", "OTLP_HEADERS: parse", "OTLP_TIMEOUT", "client cert", "unsupported sampler", "partial resource"} {
			require.Equal(t, 1, strings.Count(log, once), "%s in %s", once, log)
		}
	}
}
