package signer

import (
	"bytes"
	"encoding/json"
	"strings"
)

// stringFields returns the values of two keys at the top level of a JSON
// object: the first of each that is a string, or nil. Decoding the whole body
// would cost many times more than verifying it, so this stops when it has both,
// and does not check that the rest is JSON.
func stringFields(body []byte, nameA, nameB string) (a, b []byte) {
	if !isObject(body) {
		return nil, nil
	}
	a, b, _ = scanMembers(body[bytes.IndexByte(body, '{')+1:], nameA, nameB, false)
	return a, b
}

// mayHold is false only for a body without the word, which is far quicker to learn than
// a field. It searches from the word's v, since a search stops at each byte that equals
// its first, and v is rare in JSON and absent from hex.
func mayHold(body []byte, word string) bool {
	return bytes.Contains(body, []byte(word[max(strings.IndexByte(word, 'v'), 0):]))
}

// tailSize holds the small fields that follow the one large field of an envelope.
const tailSize = 1024

// trailingField finds a top-level string that comes after a marker near the
// body's end, without walking the body from its start. The marker is a comma and
// a whole member. A nil result says nothing: the field may be elsewhere.
func trailingField(body []byte, marker, name string) []byte {
	tail := body[max(len(body)-tailSize, 0):]
	at := bytes.Index(tail, []byte(marker))
	if at < 0 {
		return nil
	}
	// The marker is at the top level if the object around it ends where the body does.
	value, _, rest := scanMembers(tail[at+len(marker):], name, name, true)
	if len(bytes.TrimSpace(rest)) > 0 {
		return nil
	}
	return value
}

// scanMembers reads from inside an object until it has both values or, if toEnd
// is set, until the object ends. It also returns what it has not read.
func scanMembers(text []byte, nameA, nameB string, toEnd bool) (a, b, rest []byte) {
	var name []byte // the key whose value comes next
	i := 0
	for depth := 1; i < len(text) && depth > 0; i++ {
		switch text[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ',':
			name = nil
		case '"':
			end := endOfString(text, i)
			if end < 0 {
				return a, b, text[i:]
			}
			switch quoted := text[i : end+1]; {
			case depth > 1:
			case name == nil:
				name = unquote(quoted)
			case a == nil && string(name) == nameA:
				a = unquote(quoted)
			case b == nil && string(name) == nameB:
				b = unquote(quoted)
			}
			if i = end; a != nil && b != nil && !toEnd {
				return a, b, text[i+1:]
			}
		}
	}
	return a, b, text[i:]
}

// endOfString returns the index of the quote that closes the one at start, or -1.
func endOfString(body []byte, start int) int {
	for i := start + 1; ; i++ {
		next := bytes.IndexByte(body[i:], '"')
		if next < 0 {
			return -1
		}
		i += next
		backslashes := 0
		for body[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
	}
}

// unquote never returns nil. A broken escape gives an empty text.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal(quoted, &text)
	return []byte(text)
}

func isObject(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	return len(text) > 0 && text[0] == '{'
}
