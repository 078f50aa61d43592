package filter

import "bytes"

const (
	space   = " \t\r\n"
	notJSON = "the event is not JSON"
)

// nextValue returns the next name or value inside an object or array, or nil at
// its end. It copies nothing and checks nothing: a row is JSON by the time it is routed.
func nextValue(text []byte) (value, rest []byte) {
	text = bytes.TrimLeft(text, space+",:")
	if len(text) == 0 || text[0] == '}' || text[0] == ']' {
		return nil, nil
	}
	var end int
	switch text[0] {
	case '"':
		end = stringEnd(text, 0)
	case '{', '[':
		end = containerEnd(text)
	default:
		if end = bytes.IndexAny(text, space+",]}"); end < 0 {
			end = len(text)
		}
	}
	return text[:end], text[end:]
}

// stringEnd returns the index after the string whose opening quote is at start.
func stringEnd(text []byte, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

func containerEnd(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
