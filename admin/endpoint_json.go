package admin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// ParseEndpoint reads a definition as one JSON object. Its errors quote no value.
func ParseEndpoint(text []byte) (NewEndpoint, error) {
	e := &NewEndpoint{Settings: Values{}}
	err := parseObject(text, e.set)
	return *e, err
}

// ParseChanges reads some of an endpoint's settings, in the same form.
func ParseChanges(text []byte) (Values, error) {
	e := NewEndpoint{Settings: Values{}}
	return e.Settings, parseObject(text, func(name string, value json.RawMessage) error {
		switch name {
		case "tenant", "all-tenants":
			return errors.Unwrap(ErrTenantIsFixed)
		case "name":
			return errors.New("can't be changed: add another endpoint, and remove this one")
		case "paused":
			return errors.New("is not a setting: pause or resume the endpoint")
		}
		return e.set(name, value)
	})
}

// parseObject reads tokens, as a map would hide a repeated key.
func parseObject(text []byte, set func(name string, value json.RawMessage) error) error {
	text = bytes.TrimSpace(text)
	if !utf8.Valid(text) {
		return invalid("", "is not UTF-8 text: save it as that")
	}
	if !bytes.HasPrefix(text, []byte("{")) {
		return invalid("", `is not one JSON object, such as {"name": "acme", "tenant": "acme", "url": "https://example.com/hooks"}`)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return invalid("", "is not one JSON object: it goes wrong at byte %d of %d", syntax.Offset, len(text))
	}
	var problems []error
	seen := map[string]bool{}
	dec := json.NewDecoder(bytes.NewReader(text))
	_, _ = dec.Token() // the text is valid
	for dec.More() {
		var value json.RawMessage
		key, _ := dec.Token()
		_ = dec.Decode(&value)
		name := settingName(key.(string))
		err := set(name, value)
		if seen[name] {
			err = errors.New("is given twice: keep one")
		}
		if seen[name] = true; err != nil {
			problems = append(problems, &Invalid{showKey(key.(string)), err})
		}
	}
	return errors.Join(problems...)
}

var plainKey = regexp.MustCompile(`^[A-Za-z_-]{1,24}$`)

// showKey hides a key that may be a value in the wrong place.
func showKey(key string) string {
	if plainKey.MatchString(key) {
		return key
	}
	return "a key"
}

func (e *NewEndpoint) set(name string, value json.RawMessage) (err error) {
	switch name {
	case "name":
		e.Name, err = scalar(value)
	case "tenant":
		e.Tenant, err = scalar(value)
	case "all-tenants":
		err = truth(value, &e.AllTenants)
	case "paused":
		err = truth(value, &e.Paused)
	default:
		s, known := findSetting(name)
		if !known {
			return errors.New("is not known: the keys are name, tenant, all_tenants, paused, and the settings in `outbox-relay endpoints add --help`")
		}
		e.Settings[name], err = s.fromJSON(value)
	}
	return err
}

func truth(value json.RawMessage, to *bool) error {
	if json.Unmarshal(value, to) != nil {
		return errors.New("must be true or false, without quotes")
	}
	return nil
}

// scalar takes a number as it is written, and null as empty.
func scalar(value json.RawMessage) (text string, _ error) {
	var number json.Number
	if json.Unmarshal(value, &text) == nil {
		return text, nil
	}
	if json.Unmarshal(value, &number) == nil {
		return number.String(), nil
	}
	return "", errors.New("must be a string")
}

// fromJSON also takes a list as an array, and headers and options as objects.
func (s Setting) fromJSON(value json.RawMessage) (string, error) {
	var items []string
	switch {
	case value[0] == '{' && s.Name == "headers":
		var compact bytes.Buffer
		err := json.Compact(&compact, value)
		return compact.String(), err
	case value[0] == '{' && s.Name == "options":
		var options map[string]json.RawMessage
		_ = json.Unmarshal(value, &options) // the line is valid
		for _, name := range slices.Sorted(maps.Keys(options)) {
			text, err := scalar(options[name])
			if err != nil {
				text = string(options[name]) // such as true
			}
			items = append(items, name+"="+text)
		}
	case value[0] == '[' && s.Separator != "":
		if json.Unmarshal(value, &items) != nil {
			return "", errors.New("must be a string, or an array of strings")
		}
		if strings.TrimSpace(strings.Join(items, "")) == "" && s.Default != "" {
			return "", fmt.Errorf("is an empty list, which could mean none or all: leave it out for %s", s.Default)
		}
	default:
		return scalar(value)
	}
	if slices.ContainsFunc(items, func(item string) bool { return strings.Contains(item, s.Separator) }) {
		return "", fmt.Errorf("has an item that holds %q, which would make it two: split it", s.Separator)
	}
	return strings.Join(items, s.Separator), nil
}
