package listen

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"
)

// Rewriting is bounded, since the sender waits for its answer.
const (
	maxRewritten = 1 << 20 // the size of a body
	maxWritten   = 8 << 20 // the size of all its rewritings
)

// findSignedBody looks for the bytes that were signed among other forms of the
// body, and describes them. exhausted is false if some forms were not tried.
func findSignedBody(body []byte, matches func([]byte) bool) (form string, exhausted bool) {
	for form, edited := range edits(body) {
		if !bytes.Equal(edited, body) && matches(edited) {
			return form, true
		}
	}
	if len(body) > maxRewritten {
		return "", false
	}
	root, ok := parseJSON(body)
	if !ok {
		return "", !json.Valid(body)
	}
	var text []byte
	written := 0
	for s := range styles() {
		text = s.append(text[:0], root, 0)
		if matches(text) {
			return "re-serialised as " + s.String(), true
		}
		if matches(append(text, '\n')) {
			return "re-serialised as " + s.String() + ", and a final line break", true
		}
		if written += len(text); written > maxWritten {
			return "", false
		}
	}
	return "", true
}

// edits undoes what shells, editors and proxies do to text.
func edits(body []byte) iter.Seq2[string, []byte] {
	lf, crlf, bom := []byte("\n"), []byte("\r\n"), []byte("\uFEFF")
	return func(yield func(string, []byte) bool) {
		_ = yield("with a final line break", slices.Concat(body, lf)) &&
			yield("without the space or line break around it", bytes.TrimSpace(body)) &&
			yield("with LF line breaks", bytes.ReplaceAll(body, crlf, lf)) &&
			yield("with CRLF line breaks", bytes.ReplaceAll(body, lf, crlf)) &&
			yield("without its byte order mark", bytes.TrimPrefix(body, bom)) &&
			yield("before its UTF-8 was read as Latin-1", toLatin1(body))
	}
}

func toLatin1(body []byte) []byte {
	narrow := make([]byte, 0, len(body))
	for _, r := range string(body) {
		if r > 0xff {
			return body
		}
		narrow = append(narrow, byte(r))
	}
	return narrow
}

// styles lists the styles that differ least from the body first, so that a
// description names no more changes than it must.
func styles() iter.Seq[style] {
	return func(yield func(style) bool) {
		for _, sorted := range []bool{false, true} {
			for _, numbers := range numberStyles {
				for _, texts := range textStyles {
					for _, l := range layouts {
						if !yield(style{l, texts, numbers, sorted}) {
							return
						}
					}
				}
			}
		}
	}
}

func (s style) String() string {
	traits := []string{s.layout.name, s.texts.name, s.numbers.name}
	if s.sorted {
		traits = append(traits, "sorted keys")
	}
	return strings.Join(slices.DeleteFunc(traits, func(trait string) bool { return trait == "" }), ", ")
}
