package tracing

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
)

type (
	traceID [16]byte
	spanID  [8]byte
)

// The flags of W3C Trace Context. Any others must not be passed on.
const (
	flagSampled = 1
	flagRandom  = 2
)

// spanContext is what a traceparent header says.
type spanContext struct {
	trace traceID
	span  spanID
	flags byte
}

func (c spanContext) sampled() bool { return c.flags&flagSampled != 0 }

func (c spanContext) traceparent() string {
	b := hex.AppendEncode(append(make([]byte, 0, 55), "00-"...), c.trace[:])
	b = hex.AppendEncode(append(b, '-'), c.span[:])
	return string(hex.AppendEncode(append(b, '-'), []byte{c.flags}))
}

var traceparentForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}(?:$|-)`)
})

// parseTraceparent reads a request's values of that header. A later version may add fields.
func parseTraceparent(values []string) (c spanContext, ok bool) {
	if len(values) != 1 || !traceparentForm().MatchString(values[0]) {
		return c, false
	}
	text := values[0]
	raw, _ := hex.DecodeString(strings.ReplaceAll(text[:55], "-", ""))
	c = spanContext{traceID(raw[1:17]), spanID(raw[17:25]), raw[25] & (flagSampled | flagRandom)}
	if version := raw[0]; version == 0xff || version == 0 && len(text) > 55 || c.trace == (traceID{}) || c.span == (spanID{}) {
		return spanContext{}, false
	}
	return c, true
}

// Sampler decides which attempts are recorded.
type Sampler struct {
	// Ratio is the share of traces to record, from 0 to 1.
	Ratio float64
	// ParentBased leaves the decision to the application, where the event has a traceparent.
	ParentBased bool
}

// child makes the context of a new span.
func (s Sampler) child(parent spanContext, found bool) spanContext {
	c := parent
	if !found {
		fill(c.trace[:8])
		fill(c.trace[8:])
	}
	fill(c.span[:])
	if found && s.ParentBased {
		return c
	}
	// By the id, so that every attempt at an event is decided alike.
	if c.flags &^= flagSampled; binary.BigEndian.Uint64(c.trace[8:])>>1 < uint64(s.Ratio*(1<<63)) {
		c.flags |= flagSampled
	}
	return c
}

// fill makes eight random bytes, not all zero.
func fill(b []byte) { binary.BigEndian.PutUint64(b, max(rand.Uint64(), 1)) }
