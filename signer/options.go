package signer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const maxOption = 255

// Option is something that a dialect needs to know besides its secret.
type Option struct {
	Name    string
	Default string
	// Choices lists the values allowed. It is empty for free text.
	Choices []string

	refuses string // characters that free text must not hold
}

func switchOption(name string) Option {
	return Option{Name: name, Default: "false", Choices: []string{"true", "false"}}
}

// Options maps the names of options to their values.
type Options map[string]string

// Options lists the options that the dialect takes.
func (d Dialect) Options() []Option {
	options := slices.Clone(d.rulesOrNone().options)
	for i := range options {
		options[i].Choices = slices.Clone(options[i].Choices)
	}
	return options
}

// ParseOptions reads pairs such as "api_version=2026-07, shop_domain=a.myshopify.com",
// separated by commas or line breaks. It does not check them against a dialect.
func ParseOptions(text string) (Options, error) {
	options := Options{}
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("option %d has no =: write name=value, with commas between options", len(options)+1)
		}
		name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_")
		if _, repeated := options[name]; repeated {
			return nil, fmt.Errorf("%.30q is given twice: keep one", name)
		}
		options[name] = strings.TrimSpace(value)
	}
	return options, nil
}

// String returns the options as [ParseOptions] reads them, in the order of their names.
func (o Options) String() string {
	pairs := slices.Sorted(maps.Keys(o))
	for i, name := range pairs {
		pairs[i] = name + "=" + o[name]
	}
	return strings.Join(pairs, ",")
}

// Resolve checks the given options, and returns them with defaults for the rest.
func (d Dialect) Resolve(given Options) (Options, error) {
	known := d.rulesOrNone().options
	resolved := Options{}
	for _, option := range known {
		resolved[option.Name] = option.Default
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(known, func(o Option) bool { return o.Name == name })
		if len(known) == 0 {
			return nil, fmt.Errorf("the %s dialect takes no options: remove %.30q", d, name)
		} else if i < 0 {
			return nil, fmt.Errorf("%.30q is not an option of the %s dialect: use %q", name, d, slices.Sorted(maps.Keys(resolved)))
		}
		value, err := known[i].read(given[name])
		if err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
		resolved[name] = value
	}
	return resolved, nil
}

// read allows only what can go into a header or a JSON string as it is.
func (o Option) read(value string) (string, error) {
	if len(o.Choices) > 0 {
		if value = strings.ToLower(value); !slices.Contains(o.Choices, value) {
			return "", fmt.Errorf("must be one of %q", o.Choices)
		}
		return value, nil
	}
	if value == "" || len(value) > maxOption {
		return "", fmt.Errorf("must be 1 to %d bytes long, such as %s", maxOption, o.Default)
	}
	for _, r := range value {
		if r <= ' ' || r > '~' || strings.ContainsRune(`"'\,;=`+o.refuses, r) {
			return "", fmt.Errorf("can't hold %q: write it like %s, with commas between options", r, o.Default)
		}
	}
	return value, nil
}
