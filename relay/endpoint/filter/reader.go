package filter

import (
	"bytes"
	"encoding/json"
	"strconv"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// The prices of reading, set so that maxReading holds a run to a few megabytes.
const (
	maxReading     = 100_000
	containerPrice = 5
	memberPrice    = 2
	scannedPerUnit = 1024 // bytes passed over or compared
	copiedPerUnit  = 32   // bytes of a string, a name or a number
)

// node is a JSON value. An object or array is parsed one level at a time, as a
// filter reaches it, so a field beside a huge array costs a scan and no memory.
type node struct {
	raw   []byte
	value ref.Val // nil until it is parsed
	price int     // of parsing it
	paid  int     // the last run that was charged that
}

// reader parses an event's JSON on demand. Each run pays for all that it reads,
// parsed already or not, so that no filter's outcome depends on another's.
type reader struct {
	payload, headers node
	run, spent       int
	held             int // the price of all that is parsed
}

func (r *reader) begin() {
	r.run, r.spent = r.run+1, 0
	if r.held > maxReading {
		r.payload.value, r.headers.value, r.held = nil, nil, 0
	}
}

func (r *reader) spend(units int) {
	if r.spent += units; r.spent > maxReading {
		stopForCost()
	}
}

// NativeToValue is how CEL's lists and maps get at their members.
func (r *reader) NativeToValue(value any) ref.Val {
	if n, ok := value.(*node); ok {
		return r.read(n)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

func (r *reader) read(n *node) ref.Val {
	if n.value == nil {
		before := r.spent
		n.value = r.parse(bytes.Trim(n.raw, space))
		n.price = r.spent - before
		r.held += n.price
	} else if n.paid != r.run {
		r.spend(n.price)
	}
	n.paid = r.run
	text, _ := n.value.(types.String)
	r.spend(1 + len(text)/scannedPerUnit)
	return n.value
}

func (r *reader) parse(raw []byte) ref.Val {
	if len(raw) == 0 {
		stop(notJSON)
	}
	switch raw[0] {
	case '{':
		return r.parseObject(raw)
	case '[':
		return r.parseArray(raw)
	case '"':
		return types.String(r.parseString(raw))
	case 't', 'f':
		return types.Bool(raw[0] == 't')
	case 'n':
		return types.NullValue
	}
	r.spend(len(raw) / copiedPerUnit)
	return parseNumber(raw)
}

// parseObject keeps the last of a repeated name, as jsonb and most receivers do.
func (r *reader) parseObject(raw []byte) ref.Val {
	r.spend(containerPrice + len(raw)/scannedPerUnit)
	members := map[string]*node{}
	for name, rest := nextValue(raw[1:]); name != nil; name, rest = nextValue(rest) {
		r.spend(memberPrice)
		n := &node{}
		n.raw, rest = nextValue(rest)
		members[r.parseString(name)] = n
	}
	return types.NewMap(r, members)
}

func (r *reader) parseArray(raw []byte) ref.Val {
	r.spend(containerPrice + len(raw)/scannedPerUnit)
	var items []*node
	for item, rest := nextValue(raw[1:]); item != nil; item, rest = nextValue(rest) {
		r.spend(memberPrice)
		items = append(items, &node{raw: item})
	}
	return types.NewList(r, items)
}

func (r *reader) parseString(raw []byte) string {
	r.spend(len(raw) / copiedPerUnit)
	if len(raw) >= 2 && bytes.IndexByte(raw, '\\') < 0 && utf8.Valid(raw) {
		return string(raw[1 : len(raw)-1])
	}
	var text string
	if json.Unmarshal(raw, &text) != nil {
		stop(notJSON)
	}
	return text
}

// parseNumber keeps integers whole: as doubles, ids above 2^53 would equal their neighbours.
func parseNumber(raw []byte) ref.Val {
	if bytes.ContainsAny(raw, ".eE") {
		f, _ := strconv.ParseFloat(string(raw), 64) // an infinity, if it is out of range
		return types.Double(f)
	}
	if n, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		return types.Int(n)
	}
	n, err := strconv.ParseUint(string(raw), 10, 64)
	if err != nil {
		stop("it reads an integer of more than 64 bits, which can't be compared exactly: put that in the payload as a string")
	}
	return types.Uint(n)
}
