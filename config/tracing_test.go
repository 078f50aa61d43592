package config

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/tracing"
)

const setCollector = "OTEL_EXPORTER_OTLP_ENDPOINT=http://collector.test:4318"

func TestTracingFindsItsCollector(t *testing.T) {
	for environ, want := range map[string]string{
		"OTEL_SERVICE_NAME=shop":                    "",
		setCollector + " OTEL_SDK_DISABLED=TRUE":    "",
		setCollector + " OTEL_TRACES_EXPORTER=none": "",
		setCollector:                "http://collector.test:4318/v1/traces",
		setCollector + "/otlp/":     "http://collector.test:4318/otlp/v1/traces",
		"OTEL_TRACES_EXPORTER=OTLP": "http://localhost:4318/v1/traces",
		setCollector + " OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=https://c.test/in":                                             "https://c.test/in",
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=c.test:4317 OTEL_EXPORTER_OTLP_PROTOCOL=grpc":                                  "https://c.test:4317",
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=c.test:4317 OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_EXPORTER_OTLP_INSECURE=true": "http://c.test:4317",
	} {
		c, got := load(t, strings.Fields(environ)...), ""
		if c.Tracing != nil {
			got = c.Tracing.URL.String()
		}
		require.Equal(t, want, got, environ)
		require.Empty(t, c.Warnings, environ)
	}
}

func TestTracingValuesAsPeopleTypeThem(t *testing.T) {
	c := load(t, setCollector, "OTEL_EXPORTER_OTLP_HEADERS=authorization=Basic a+b==, x-team = a%2Cb,", "OTEL_SERVICE_NAME=shop",
		"OTEL_RESOURCE_ATTRIBUTES=service.name=other, zone=eu", "OTEL_TRACES_SAMPLER=ParentBased_TraceIdRatio", "OTEL_TRACES_SAMPLER_ARG=.25\n",
		"OTEL_PROPAGATORS=tracecontext, baggage", "OTEL_METRICS_EXPORTER=none", "OTEL_COLLECTOR_SERVICE_HOST=10.0.0.1")
	require.Empty(t, c.Warnings)
	require.Equal(t, http.Header{"Authorization": {"Basic a+b=="}, "X-Team": {"a,b"}}, c.Tracing.Headers)
	require.Equal(t, map[string]string{"service.name": "shop", "zone": "eu"}, c.Tracing.Resource)
	require.Equal(t, tracing.Sampler{Ratio: 0.25, ParentBased: true}, c.Tracing.Sampler)
}

func TestUnsupportedTracingValueIsNamedAndStopsNothing(t *testing.T) {
	for entry, stillOn := range map[string]bool{
		"TRACES_EXPORTER=zipkin": false, "EXPORTER_OTLP_PROTOCOL=http/json": false, "EXPORTER_OTLP_COMPRESSION=zstd": false,
		"EXPORTER_OTLP_ENDPOINT=collector:4318/MARK": false, "EXPORTER_OTLP_ENDPOINT=https://u:MARK@c.test": false,
		"EXPORTER_OTLP_HEADERS=Authorization: MARK": false, "EXPORTER_OTLP_HEADERS=a=MARK%0D%0A": false, "EXPORTER_OTLP_TIMEOUT=10s": false,
		"EXPORTER_OTLP_CERTIFICATE=" + t.TempDir(): false, "TRACES_SAMPLER=xray": false, "TRACES_SAMPLER_ARG=NaN": false,
		"PROPAGATORS=b3": true, "EXPORTER_ZIPKIN_ENDPOINT=MARK": true,
	} {
		c := load(t, setCollector, "OTEL_TRACES_SAMPLER=traceidratio", "OTEL_"+entry)
		name, _, _ := strings.Cut(entry, "=")
		require.Len(t, c.Warnings, 1, entry)
		require.Contains(t, c.Warnings[0], "OTEL_"+name)
		require.NotContains(t, c.Warnings[0], "MARK")
		require.Equal(t, stillOn, c.Tracing != nil, entry)
	}
}

func TestManualListsEveryTracingVariable(t *testing.T) {
	page, err := os.ReadFile("../docs/tracing.md")
	require.NoError(t, err)
	v := &otel{values: lookUpAll([]string{setCollector}), read: map[string]bool{}}
	require.True(t, v.enabled())
	v.options()
	v.ignored()
	for name := range v.read {
		require.Contains(t, string(page), "`"+strings.Replace(name, otlpTracesPrefix, otlpPrefix, 1)+"`")
	}
}
