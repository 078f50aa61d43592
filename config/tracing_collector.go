package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/tracing"
)

const (
	otlpPrefix       = "OTEL_EXPORTER_OTLP_"
	otlpTracesPrefix = otlpPrefix + "TRACES_"
)

// exporter names the variable that decides a setting: the one for traces, if it is set.
func (v *otel) exporter(setting string) string {
	if v.get(otlpPrefix + setting); v.get(otlpTracesPrefix+setting) != "" {
		return otlpTracesPrefix + setting
	}
	return otlpPrefix + setting
}

func (v *otel) collector(o *tracing.Options) {
	o.GRPC = v.keyword(v.exporter("PROTOCOL"), "http/protobuf", "http/protobuf", "grpc") == "grpc"
	o.Gzip = v.keyword(v.exporter("COMPRESSION"), "none", "gzip", "none") == "gzip"
	o.Timeout = time.Duration(v.count(v.exporter("TIMEOUT"), 10_000, 3_600_000)) * time.Millisecond
	o.URL, o.TLS, o.Headers = v.address(o.GRPC), v.tls(), http.Header{}
	for name, value := range v.pairs(v.exporter("HEADERS")) {
		if o.Headers.Set(name, value); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			v.check(v.exporter("HEADERS"), errors.New("has a name or a value that HTTP does not allow: write it as name=value,name=value"))
		}
	}
}

func (v *otel) address(grpc bool) *url.URL {
	name, insecure := v.exporter("ENDPOINT"), strings.EqualFold(v.get(v.exporter("INSECURE")), "true")
	text := v.get(name)
	switch {
	case !grpc:
		text = cmp.Or(text, "http://localhost:4318")
	case text == "":
		text = "http://localhost:4317"
	case !strings.Contains(text, "://") && insecure:
		text = "http://" + text
	case !strings.Contains(text, "://"):
		text = "https://" + text
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		v.check(name, errors.New("is not a URL: write it as http://collector:4318"))
	case u.User != nil:
		v.check(name, errors.New("has a user name: give credentials in "+otlpPrefix+"HEADERS"))
	case name == otlpPrefix+"ENDPOINT":
		u = u.JoinPath("/v1/traces")
	}
	return u
}

func (v *otel) tls() *tls.Config {
	names := map[string]string{"ca": v.exporter("CERTIFICATE"), "client-cert": v.exporter("CLIENT_CERTIFICATE"), "client-key": v.exporter("CLIENT_KEY")}
	read := func(setting string) (pem string) {
		if path := v.get(names[setting]); path != "" {
			var err error
			pem, err = ReadSecretFile(path)
			v.check(names[setting], err)
		}
		return pem
	}
	t, problems := endpoint.ParseTLS(read("ca"), read("client-cert"), read("client-key"))
	for _, p := range problems {
		v.check(names[p.Setting], p.Err)
	}
	if t == nil {
		return nil
	}
	config := &tls.Config{}
	if len(t.CA) > 0 {
		config.RootCAs = x509.NewCertPool()
	}
	for _, c := range t.CA {
		config.RootCAs.AddCert(c)
	}
	if t.Client != nil {
		config.Certificates = []tls.Certificate{*t.Client}
	}
	return config
}

// pairs reads name=value,name=value with percent-encoding. Its error shows neither, as headers are secret.
func (v *otel) pairs(name string) map[string]string {
	pairs := map[string]string{}
	for item := range strings.SplitSeq(v.get(name), ",") {
		key, value, found := strings.Cut(item, "=")
		value, err := url.PathUnescape(strings.TrimSpace(value))
		if key = strings.TrimSpace(key); found && err == nil && key != "" {
			pairs[key] = value
		} else if found || key != "" {
			v.check(name, errors.New("is not a list of name=value, separated by commas: percent-encode any , or % in a value"))
			break
		}
	}
	return pairs
}
