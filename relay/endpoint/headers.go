package endpoint

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const maxHeaders = 16 << 10

// Reserves reports whether only the relay may set a header, given in canonical
// form: it signs, routes or frames the request, or says how to read the body.
func (e *Endpoint) Reserves(name string) bool {
	switch name {
	case "Host", "Content-Length", "Content-Type", "Content-Encoding", "Transfer-Encoding", "Te", "Trailer",
		"Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authorization", "Proxy-Authenticate",
		"Expect", "Upgrade", "Http2-Settings":
		return true
	}
	return e.Dialect.Sets(name)
}

type header struct{ name, value string }

// setHeaders names a wrong header by its position: even its name may be a
// secret, where the name was left out.
func (e *Endpoint) setHeaders(text string) error {
	if len(text) > maxHeaders {
		return tooLong(text, maxHeaders)
	}
	split := splitHeaderLines
	if strings.HasPrefix(text, "{") {
		split = splitHeaderObject
	}
	list, err := split(text)
	if err != nil {
		return err
	}
	e.Headers = http.Header{}
	for i, h := range list {
		name, value := http.CanonicalHeaderKey(strings.TrimSpace(h.name)), strings.TrimSpace(h.value)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return fmt.Errorf("header %d has no valid name: write it as Name: value, without quotes", i+1)
		case value == "":
			return fmt.Errorf("header %d has no value: give it one, or remove it", i+1)
		case !httpguts.ValidHeaderFieldValue(value):
			return fmt.Errorf("header %d has a control character in its value: remove it", i+1)
		case e.Reserves(name):
			return fmt.Errorf("%s is reserved for the relay: remove it", name)
		case e.Headers[name] != nil:
			return fmt.Errorf("header %d repeats an earlier name: join the values in one header", i+1)
		}
		e.Headers[name] = []string{value}
	}
	return e.setBasicAuth()
}

func (e *Endpoint) setBasicAuth() error {
	if e.URL == nil || e.URL.User == nil {
		return nil
	}
	if e.Headers["Authorization"] != nil {
		return errors.New("sets Authorization, and so does the user name in the URL: keep one of them")
	}
	e.Headers.Set("Authorization", BasicAuth(e.URL.User))
	return nil
}

// BasicAuth is the header value for a URL's user and password.
func BasicAuth(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}

// secondHeader finds what looks like another header inside a value: a name and
// a colon after a comma, a semicolon, a written-out \n or a space. A URL is not one.
var secondHeader = regexp.MustCompile(`(?:[,;]|\\n)\s*[A-Za-z][\w-]*:(?:[^/]|$)|\s[A-Za-z][\w-]*:\s`)

func splitHeaderLines(text string) ([]header, error) {
	var list []header
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, fmt.Errorf("header %d has no colon: write it as Name: value", len(list)+1)
		}
		if secondHeader.MatchString(strings.TrimSpace(value)) {
			return nil, fmt.Errorf(`header %d could be one header or two: put each on its own line, `+
				`or write a JSON object such as {"Name": "value", "Other": "value"}`, len(list)+1)
		}
		list = append(list, header{name, value})
	}
	return list, nil
}

// splitHeaderObject reads tokens, as a map would hide a repeated name.
func splitHeaderObject(text string) ([]header, error) {
	errObject := errors.New(`starts with { but is not a JSON object of strings, such as {"Name": "value"}`)
	dec := json.NewDecoder(strings.NewReader(text))
	if _, err := dec.Token(); err != nil || !json.Valid([]byte(text)) {
		return nil, errObject
	}
	var list []header
	for dec.More() {
		token, err := dec.Token()
		name, _ := token.(string)
		h := header{name: name}
		if err != nil || dec.Decode(&h.value) != nil {
			return nil, errObject
		}
		list = append(list, h)
	}
	return list, nil
}
