package tracing

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
)

func (o *Options) client() otlptrace.Client {
	switch {
	case o.GRPC && o.Local:
		return otlptracegrpc.NewClient(otlptracegrpc.WithInsecure())
	case o.GRPC:
		return otlptracegrpc.NewClient()
	case o.Local:
		return otlptracehttp.NewClient(withoutRedirects(), otlptracehttp.WithInsecure())
	default:
		return otlptracehttp.NewClient(withoutRedirects())
	}
}

// withoutRedirects replaces the SDK's HTTP client, which would take the collector's token wherever
// it was sent. The SDK then still reports wrong certificates and timeouts, but applies no right ones.
func withoutRedirects() otlptracehttp.Option {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{}
	if pem, err := os.ReadFile(exporterSetting("CERTIFICATE")); err == nil {
		if roots := x509.NewCertPool(); roots.AppendCertsFromPEM(pem) {
			transport.TLSClientConfig.RootCAs = roots
		}
	}
	if own, err := tls.LoadX509KeyPair(exporterSetting("CLIENT_CERTIFICATE"), exporterSetting("CLIENT_KEY")); err == nil {
		transport.TLSClientConfig.Certificates = []tls.Certificate{own}
	}
	return otlptracehttp.WithHTTPClient(&http.Client{
		Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
}

// exportTimeout bounds an export with its retries. 0 is no bound.
func exportTimeout() time.Duration {
	if ms, err := strconv.ParseUint(exporterSetting("TIMEOUT"), 10, 32); err == nil {
		return time.Duration(ms) * time.Millisecond
	}
	return 10 * time.Second
}

func exporterSetting(name string) string {
	return cmp.Or(strings.TrimSpace(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name)), strings.TrimSpace(os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}
