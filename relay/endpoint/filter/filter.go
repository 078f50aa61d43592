// Package filter runs CEL expressions over events, within limits on time and memory.
package filter

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"weak"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

// Filter is a checked expression. It is safe for concurrent use.
type Filter struct {
	text    string
	program cel.Program
}

// shared maps a text to a weak pointer to its Filter, for as long as some endpoint has it.
var shared sync.Map

// Parse checks an expression. It returns nil for an empty one.
func Parse(text string) (*Filter, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	if known, ok := shared.Load(text); ok {
		if f := known.(weak.Pointer[Filter]).Value(); f != nil {
			return f, nil
		}
	}
	f, err := compile(text)
	if err != nil {
		return nil, err
	}
	pointer := weak.Make(f)
	shared.Store(text, pointer)
	runtime.AddCleanup(f, func(text string) { shared.CompareAndDelete(text, pointer) }, text)
	return f, nil
}

// String returns the expression. f may be nil.
func (f *Filter) String() string {
	if f == nil {
		return ""
	}
	return f.text
}

// Match runs the filter. Its error shows nothing of the event.
func (f *Filter) Match(in *Input) (bool, error) {
	in.reader.begin()
	result, _, err := f.program.Eval(in)
	if err != nil {
		return false, errors.New("the filter failed: " + f.explain(err))
	}
	matched, ok := result.(types.Bool)
	if !ok {
		return false, errors.New("the filter failed: it gave neither true nor false")
	}
	return bool(matched), nil
}

// explain never passes on CEL's own message, which may quote the payload.
func (f *Filter) explain(err error) string {
	message := err.Error()
	if stopped, ok := errors.AsType[interpreter.EvalCancelledError](err); ok {
		if stopped.Cause == interpreter.CostLimitExceeded {
			return "it is over the cost limit for this event: have it loop over less, or read less of the payload"
		}
		return stopped.Message // from stop
	}
	if name, ok := strings.CutPrefix(message, "no such key: "); ok {
		if !strings.Contains(f.text, name) {
			return "a key is missing: test for it first, with has() or in"
		}
		return fmt.Sprintf("there is no %.60q: test for it first, with has() or in", name)
	}
	for _, known := range [][2]string{
		{"no such overload", "a value is null, or of the wrong type: test it first, or convert it with int(), double() or string()"},
		{"index", "an index is out of range, or of the wrong type: test size() first"},
		{"division by zero", "it divides by zero"},
		{"modulus by zero", "it divides by zero"},
		{"integer overflow", "a number overflows: convert it with double()"},
	} {
		if strings.HasPrefix(message, known[0]) {
			return known[1]
		}
	}
	return "a value can't be used or converted as the filter asks: check its type and form"
}

// stop ends an evaluation. An error value would not do: CEL drops those when it compares lists and maps.
func stop(reason string) {
	panic(interpreter.EvalCancelledError{Message: reason})
}

func stopForCost() {
	panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded})
}

// Input is an event as filters see it. It keeps what one filter has parsed for
// the next, and so is not safe for concurrent use.
type Input struct {
	event  *event.Event
	reader reader
}

// NewInput parses nothing yet.
func NewInput(e *event.Event) *Input {
	in := &Input{event: e, reader: reader{payload: node{raw: e.Payload}, headers: node{raw: e.Headers}}}
	if len(e.Headers) == 0 {
		in.reader.headers.raw = noHeaders
	}
	return in
}

var noHeaders = []byte("{}")

// ResolveName is for CEL's interpreter.
func (in *Input) ResolveName(name string) (any, bool) {
	switch name {
	case "id":
		return types.String(in.event.ID), true
	case "type":
		return types.String(in.event.Type), true
	case "key":
		return types.String(in.event.Key), true
	case "tenant":
		return types.String(in.event.Tenant), true
	case "payload":
		return in.reader.read(&in.reader.payload), true
	case "headers":
		return in.reader.read(&in.reader.headers), true
	case "created_at":
		if in.event.CreatedAt.IsZero() {
			stop("the row has no created_at: map that column in OUTBOX_COLUMNS")
		}
		return types.Timestamp{Time: in.event.CreatedAt.UTC()}, true
	}
	return nil, false
}

// Parent is for CEL's interpreter.
func (*Input) Parent() interpreter.Activation { return nil }
