package listen

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// style is one serialiser's way of writing JSON.
type style struct {
	layout         layout
	texts, numbers spelling
	sorted         bool
}

type layout struct {
	name   string
	indent string
	// spacedFrom is the depth from which a space follows commas and colons.
	spacedFrom int
}

var layouts = []layout{
	{name: "compact JSON", spacedFrom: maxDepth},
	{name: "JSON with a space after commas and colons"},
	// The relay puts a payload, as it was written, one or two levels into a compact envelope.
	{name: "a compact envelope around JSON with spaces", spacedFrom: 1},
	{name: "a compact envelope around JSON with spaces", spacedFrom: 2},
	{name: "JSON indented by 2 spaces", indent: "  "},
	{name: "JSON indented by 4 spaces", indent: "    "},
	{name: "JSON indented by tabs", indent: "\t"},
}

// spelling rewrites a token. Without a function it keeps it.
type spelling struct {
	name    string
	rewrite func(token string) string
}

func (s spelling) of(token string) string {
	if s.rewrite == nil {
		return token
	}
	return s.rewrite(token)
}

var textStyles = []spelling{
	{},
	{"no needless escapes", unescaped},
	{"non-ASCII characters escaped", ascii}, // Python
	{"<, > and & escaped", func(token string) string { // Go, Rails
		return escapeRunes(unescaped(token), func(r rune) bool { return strings.ContainsRune("<>&", r) })
	}},
	{"slashes and non-ASCII characters escaped", func(token string) string { // PHP
		return strings.ReplaceAll(ascii(token), "/", `\/`)
	}},
}

func unescaped(token string) string {
	var text string
	if !strings.Contains(token, `\`) || json.Unmarshal([]byte(token), &text) != nil {
		return token
	}
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(b.String(), "\n")
}

func ascii(token string) string {
	return escapeRunes(unescaped(token), func(r rune) bool { return r >= utf8.RuneSelf })
}

var numberStyles = []spelling{{}, {"no trailing zeros", decimals(-1)}, {"two decimal places", decimals(2)}}

func decimals(places int) func(string) string {
	return func(token string) string {
		number, err := strconv.ParseFloat(token, 64)
		if err != nil || !strings.Contains(token, ".") || strings.ContainsAny(token, "eE") {
			return token
		}
		// Rounding would pass an altered amount off as a change of spelling.
		text := strconv.FormatFloat(number, 'f', places, 64)
		if strings.TrimRight(text, "0") != strings.TrimRight(token, "0") && text+"." != strings.TrimRight(token, "0") {
			return token
		}
		return text
	}
}

func (s style) append(dst []byte, n node, depth int) []byte {
	closer := byte(']')
	switch n.token[0] {
	case '"':
		return append(dst, s.texts.of(n.token)...)
	case '{':
		closer = '}'
		if s.sorted {
			n.items = slices.SortedStableFunc(slices.Values(n.items), func(a, b node) int {
				return strings.Compare(strings.TrimSuffix(a.key, `"`), strings.TrimSuffix(b.key, `"`))
			})
		}
	case '[':
	default:
		return append(dst, s.numbers.of(n.token)...)
	}
	comma, colon := ",", ":"
	if s.layout.indent != "" {
		colon = ": "
	} else if depth >= s.layout.spacedFrom {
		comma, colon = ", ", ": "
	}
	dst = append(dst, n.token...)
	for i, item := range n.items {
		if i > 0 {
			dst = append(dst, comma...)
		}
		dst = s.layout.newLine(dst, depth+1)
		if item.key != "" {
			dst = append(append(dst, s.texts.of(item.key)...), colon...)
		}
		dst = s.append(dst, item, depth+1)
	}
	if len(n.items) > 0 {
		dst = s.layout.newLine(dst, depth)
	}
	return append(dst, closer)
}

func (l layout) newLine(dst []byte, depth int) []byte {
	if l.indent == "" {
		return dst
	}
	return append(append(dst, '\n'), strings.Repeat(l.indent, depth)...)
}
