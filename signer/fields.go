package signer

import (
	"bytes"
	"encoding/json"
)

// stringFields returns the values of two keys at the top level of a JSON
// object: the first of each that is a string, or nil. Decoding the whole body
// would cost many times more than verifying it, so this stops when it has both,
// and does not check that the rest is JSON.
func stringFields(body []byte, nameA, nameB string) (a, b []byte) {
	if !isObject(body) {
		return nil, nil
	}
	var name []byte // the key whose value comes next
	for i, depth := bytes.IndexByte(body, '{')+1, 1; i < len(body) && depth > 0 && (a == nil || b == nil); i++ {
		switch body[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ',':
			name = nil
		case '"':
			end := endOfString(body, i)
			if end < 0 {
				return a, b
			}
			switch quoted := body[i : end+1]; {
			case depth > 1:
			case name == nil:
				name = unquote(quoted)
			case a == nil && string(name) == nameA:
				a = unquote(quoted)
			case b == nil && string(name) == nameB:
				b = unquote(quoted)
			}
			i = end
		}
	}
	return a, b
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
