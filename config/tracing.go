package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
	"github.com/outbox-relay/outbox-relay/relay/tracing"
)

const maxSpans = 65536

// otel reads the OTEL_ variables. Platforms set them for every container of a
// pod, so one that the relay can't honour costs a warning, and never a start.
type otel struct {
	values   map[string]string
	read     map[string]bool
	problems []string
}

func (c *Config) parseTracing(environ []string) {
	v := &otel{values: lookUpAll(environ), read: map[string]bool{}}
	if !v.enabled() && v.problems == nil {
		return
	}
	o := v.options()
	for _, problem := range v.problems {
		c.Warnings = append(c.Warnings, "tracing is off: "+problem)
	}
	if v.problems == nil {
		c.Tracing, c.Warnings = o, append(c.Warnings, v.ignored()...)
	}
}

func (v *otel) enabled() bool {
	if strings.EqualFold(v.get("OTEL_SDK_DISABLED"), "true") {
		return false
	}
	if exporter := v.keyword("OTEL_TRACES_EXPORTER", "", "otlp", "none"); exporter != "" {
		return exporter == "otlp"
	}
	return v.get(v.exporter("ENDPOINT")) != ""
}

func (v *otel) options() *tracing.Options {
	o := &tracing.Options{
		Sampler: v.sampler(), Resource: v.pairs("OTEL_RESOURCE_ATTRIBUTES"),
		Delay:     time.Duration(v.count("OTEL_BSP_SCHEDULE_DELAY", 5000, 3_600_000)) * time.Millisecond,
		QueueSize: v.count("OTEL_BSP_MAX_QUEUE_SIZE", 2048, maxSpans),
	}
	o.BatchSize = min(v.count("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", 512, maxSpans), o.QueueSize)
	if name := v.get("OTEL_SERVICE_NAME"); name != "" {
		o.Resource["service.name"] = name
	}
	v.collector(o)
	return o
}

func (v *otel) sampler() tracing.Sampler {
	name, parentBased := strings.CutPrefix(v.keyword("OTEL_TRACES_SAMPLER", "parentbased_always_on",
		"always_on", "always_off", "traceidratio", "parentbased_always_on", "parentbased_always_off", "parentbased_traceidratio"), "parentbased_")
	s := tracing.Sampler{Ratio: 1, ParentBased: parentBased}
	switch text := v.get("OTEL_TRACES_SAMPLER_ARG"); {
	case name == "always_off":
		s.Ratio = 0
	case name == "traceidratio" && text != "":
		var err error
		if s.Ratio, err = strconv.ParseFloat(text, 64); err != nil || !(s.Ratio >= 0 && s.Ratio <= 1) {
			v.check("OTEL_TRACES_SAMPLER_ARG", errors.New("is not a ratio: use a number from 0 to 1, such as 0.25"))
		}
	}
	return s
}

// ignored warns of the variables that were not read, unless they turn off what the relay lacks anyway.
func (v *otel) ignored() (warnings []string) {
	const propagators = "OTEL_PROPAGATORS"
	if slices.ContainsFunc(items(strings.ToLower(v.get(propagators))), func(p string) bool { return p != "tracecontext" && p != "baggage" }) {
		warnings = append(warnings, propagators+" is ignored: the relay writes traceparent alone, and passes on the event's other headers as they are")
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(v.values)), func(name string) bool {
		return !strings.HasPrefix(name, "OTEL_") || v.read[name] || v.values[name] == "" || v.values[name] == "none" ||
			injected.MatchString(name) || strings.HasPrefix(name, "OTEL_RESOURCE_ATTRIBUTES_") // the Kubernetes operator's
	})
	if len(names) > 0 {
		warnings = append(warnings, "the relay does not support, and ignores, "+strings.Join(names, ", ")+": see docs/tracing.md for what it reads")
	}
	return warnings
}

func (v *otel) get(name string) string {
	v.read[name] = true
	return v.values[name]
}

func (v *otel) check(name string, err error) {
	if err != nil {
		v.problems = append(v.problems, fmt.Sprintf("%s: %v", name, err))
	}
}

func (v *otel) keyword(name, fallback string, choices ...string) string {
	if v.get(name) == "" {
		return fallback
	}
	word, err := endpoint.ParseKeyword(v.get(name), choices...)
	v.check(name, err)
	return word
}

func (v *otel) count(name string, fallback, most int) int {
	if v.get(name) == "" {
		return fallback
	}
	n, err := endpoint.ParseCount(v.get(name), most)
	v.check(name, err)
	return n
}
