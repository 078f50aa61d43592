package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const setCollector = "OTEL_EXPORTER_OTLP_ENDPOINT=http://collector.test:4318"

func TestTracingFindsItsCollector(t *testing.T) {
	const grpc = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=c.test:4317 OTEL_EXPORTER_OTLP_PROTOCOL=grpc"
	for environ, want := range map[string]string{
		"OTEL_SERVICE_NAME=shop":                                               "",
		setCollector + " OTEL_SDK_DISABLED=TRUE":                               "",
		setCollector + " OTEL_TRACES_EXPORTER=none":                            "",
		setCollector + "/otlp/ OTEL_PROPAGATORS=tracecontext,baggage":          "http://collector.test:4318",
		"OTEL_TRACES_EXPORTER=OTLP":                                            "http://localhost:4318",
		setCollector + " OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=https://c.test/in": "https://c.test",
		grpc: "https://c.test:4317",
		grpc + " OTEL_EXPORTER_OTLP_INSECURE=true": "http://c.test:4317",
	} {
		c, got := load(t, strings.Fields(environ)...), ""
		if c.Tracing != nil {
			got = c.Tracing.Collector.String()
			require.Equal(t, strings.Contains(want, "localhost"), c.Tracing.Local, environ)
		}
		require.Equal(t, want, got, environ)
		require.Empty(t, c.Warnings, environ)
	}
}

func TestUnsupportedTracingValueIsNamedAndStopsNothing(t *testing.T) {
	for entry, stillOn := range map[string]bool{
		"TRACES_EXPORTER=zipkin": false, "EXPORTER_OTLP_PROTOCOL=thrift": false,
		"EXPORTER_OTLP_ENDPOINT=collector:4318/MARK": false, "EXPORTER_OTLP_ENDPOINT=https://u:MARK@c.test": false,
		"BSP_MAX_QUEUE_SIZE=99999999999": false, "BSP_SCHEDULE_DELAY=0": false, "PROPAGATORS=b3": true,
	} {
		c := load(t, setCollector, "OTEL_"+entry)
		name, _, _ := strings.Cut(entry, "=")
		require.Len(t, c.Warnings, 1, entry)
		require.Contains(t, c.Warnings[0], "OTEL_"+name)
		require.NotContains(t, c.Warnings[0], "MARK")
		require.Equal(t, stillOn, c.Tracing != nil, entry)
	}
}
