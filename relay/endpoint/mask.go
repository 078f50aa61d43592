package endpoint

import (
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const hidden = "***"

// Shorter texts are left alone: hiding every "1" or "api" would make a
// response unreadable, and protect nothing.
const (
	minSensitiveValue = 4
	minSensitiveWord  = 8
)

// Mask hides the endpoint's secrets in text that came from its receiver, which
// may have echoed the request. If the text was cut short, a secret's beginning
// at its very end is hidden too.
func (e *Endpoint) Mask(text string, cut bool) string {
	if len(text) < minSensitiveValue {
		return text
	}
	// Matches are marked first and replaced after, because they may overlap.
	secret := make([]bool, len(text))
	for _, s := range e.sensitiveTexts() {
		for start := 0; start <= len(text)-minSensitiveValue; start++ {
			next := strings.Index(text[start:], s[:minSensitiveValue])
			if next < 0 {
				break
			}
			start += next
			if rest := text[start:]; strings.HasPrefix(rest, s) || cut && strings.HasPrefix(s, rest) {
				for i := range min(len(s), len(rest)) {
					secret[start+i] = true
				}
			}
		}
	}
	var out strings.Builder
	out.Grow(len(text))
	for i := range len(text) {
		if !secret[i] {
			out.WriteByte(text[i])
		} else if i == 0 || !secret[i-1] {
			out.WriteString(hidden)
		}
	}
	return out.String()
}

// sensitiveTexts lists each secret value in the spellings that an echo is
// likely to use, and its longer words, which survive most other escaping.
// Only a failure needs the list, so it is not kept for each of thousands of endpoints.
func (e *Endpoint) sensitiveTexts() []string {
	var texts []string
	for _, value := range e.secretValues() {
		if len(value) < minSensitiveValue {
			continue
		}
		texts = append(texts, spellings(value)...)
		for word := range strings.FieldsFuncSeq(value, isPunctuation) {
			if len(word) >= minSensitiveWord {
				texts = append(texts, word)
			}
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func (e *Endpoint) secretValues() []string {
	u := e.URL
	password, _ := e.user.Password()
	values := []string{u.RequestURI(), u.Path, u.EscapedPath(), u.RawQuery, e.user.Username(), password, e.user.String()}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		value := pair[strings.IndexByte(pair, '=')+1:]
		decoded, _ := url.QueryUnescape(value) // empty if it can't be decoded
		values = append(values, value, decoded)
	}
	for name := range e.Headers {
		// The last word is the token, where a scheme such as Bearer goes before it.
		value := e.Headers.Get(name)
		values = append(values, value, value[strings.LastIndexByte(value, ' ')+1:])
	}
	for _, secret := range e.secrets {
		values = append(values, secret, secret[strings.IndexByte(secret, '_')+1:])
	}
	return values
}

func spellings(value string) []string {
	unquote := func(s string) string { return s[1 : len(s)-1] }
	inJSON, _ := json.Marshal(value) // a string always marshals
	return []string{
		value,
		unquote(string(inJSON)),
		unquote(strconv.Quote(value)),
		strings.ReplaceAll(value, "/", `\/`),
		html.EscapeString(value),
		url.QueryEscape(value),
	}
}

func isPunctuation(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
}
