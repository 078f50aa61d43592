package config

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/tracing"
)

const otlpPrefix = "OTEL_EXPORTER_OTLP_"

// otel holds the OTEL_ variables. The SDK reads most of them itself; these are the ones that it leaves to us.
type otel map[string]string

// parseTracing only ever warns, since platforms set these variables for every container of a pod.
func (c *Config) parseTracing(environ []string) {
	v := otel(lookUpAll(environ))
	var err error
	if c.Tracing, err = v.options(); err != nil {
		c.Warnings = append(c.Warnings, "tracing is off: "+err.Error())
	}
	foreign := func(p string) bool { return p != "tracecontext" && p != "baggage" }
	if c.Tracing != nil && slices.ContainsFunc(items(strings.ToLower(v["OTEL_PROPAGATORS"])), foreign) {
		c.Warnings = append(c.Warnings, "OTEL_PROPAGATORS is ignored: the relay writes traceparent alone, and passes on the event's other headers as they are")
	}
}

func (v otel) options() (*tracing.Options, error) {
	if strings.EqualFold(v["OTEL_SDK_DISABLED"], "true") {
		return nil, nil
	}
	address := v.exporter("ENDPOINT")
	exporter, err := v.keyword("OTEL_TRACES_EXPORTER", "otlp", "none")
	if err != nil || exporter == "none" || exporter == "" && v[address] == "" {
		return nil, err
	}
	protocol, err := v.keyword(v.exporter("PROTOCOL"), "http/protobuf", "http/json", "grpc")
	if err != nil {
		return nil, err
	}
	// The SDK would allocate a queue of any size, and spin on a delay of 0.
	if err := cmp.Or(v.within("OTEL_BSP_MAX_QUEUE_SIZE", 65536), v.within("OTEL_BSP_SCHEDULE_DELAY", 3_600_000)); err != nil {
		return nil, err
	}
	o := &tracing.Options{GRPC: protocol == "grpc", Local: v[address] == ""}
	o.Collector, err = v.collector(address, o.GRPC)
	if err != nil {
		return nil, err
	}
	return o, nil
}

// collector refuses an address that the SDK would replace with localhost, or strip of its credentials.
func (v otel) collector(name string, grpc bool) (url.URL, error) {
	local := "http://localhost:4318"
	if grpc {
		local = "http://localhost:4317"
	}
	text := cmp.Or(v[name], local)
	u, err := url.Parse(text)
	if err == nil && grpc && !strings.Contains(text, "://") {
		scheme := "https://"
		if strings.EqualFold(v[v.exporter("INSECURE")], "true") {
			scheme = "http://"
		}
		u, err = url.Parse(scheme + text)
	}
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return url.URL{}, fmt.Errorf("%s: is not a URL: write it as http://collector:4318", name)
	case u.User != nil:
		return url.URL{}, fmt.Errorf("%s: has a user name: give credentials in %sHEADERS", name, otlpPrefix)
	}
	return url.URL{Scheme: u.Scheme, Host: u.Host}, nil
}

// exporter names the variable that decides a setting: the one for traces, if it is set.
func (v otel) exporter(setting string) string {
	if name := otlpPrefix + "TRACES_" + setting; v[name] != "" {
		return name
	}
	return otlpPrefix + setting
}

func (v otel) keyword(name string, choices ...string) (string, error) {
	if v[name] == "" {
		return "", nil
	}
	word, err := endpoint.ParseKeyword(v[name], choices...)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return word, nil
}

func (v otel) within(name string, most int) error {
	if _, err := endpoint.ParseCount(cmp.Or(v[name], "1"), most); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
