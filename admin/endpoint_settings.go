package admin

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// Setting describes one of an endpoint's settings.
type Setting struct {
	Name    string // as its flag is spelled, such as previous-secret
	Help    string
	Default string
	Secret  bool
	// Separator joins the items of a setting that is a list. It is empty for the others.
	Separator string

	index int
}

// EndpointSettings lists every setting.
var EndpointSettings = describeSettings()

func describeSettings() (settings []Setting) {
	separators := map[string]string{"types": ",", "retry": ",", "options": ",", "headers": "\n"}
	for field := range reflect.TypeFor[endpoint.Settings]().Fields() {
		variable, fallback, _ := strings.Cut(field.Tag.Get("env"), ", default=")
		name := settingName(variable)
		settings = append(settings, Setting{
			Name: name, Help: field.Tag.Get("help"), Default: fallback, Secret: field.Tag.Get("secret") == "true",
			Separator: separators[name], index: field.Index[0],
		})
	}
	return settings
}

// settingName takes a name in any of its spellings: a variable's, a JSON key's or a flag's.
func settingName(text string) string {
	return strings.ToLower(strings.ReplaceAll(text, "_", "-"))
}

func findSetting(name string) (Setting, bool) {
	i := slices.IndexFunc(EndpointSettings, func(s Setting) bool { return s.Name == name })
	if i < 0 {
		return Setting{}, false
	}
	return EndpointSettings[i], true
}

// Key is the setting's name in JSON.
func (s Setting) Key() string { return strings.ReplaceAll(s.Name, "-", "_") }

func (s Setting) in(settings *endpoint.Settings) reflect.Value {
	return reflect.ValueOf(settings).Elem().Field(s.index)
}

// Values has the settings that were given, by name. An empty one means its default.
type Values map[string]string

func (v Values) applyTo(settings *endpoint.Settings) error {
	var problems []error
	for name, value := range v {
		switch s, known := findSetting(name); {
		case !known:
			problems = append(problems, invalid(name, "is not a setting: see `outbox-relay endpoints add --help`"))
		case strings.ContainsAny(value, "\x00\uFFFD"):
			// That finds bad bytes, and what a decoder has put in their place. Either would spoil every signature.
			problems = append(problems, invalid(name, "is not UTF-8 text: save it as that"))
		default:
			s.in(settings).SetString(strings.TrimSpace(value))
		}
	}
	return errors.Join(problems...)
}

// checkUnmasked refuses a setting that was read from a listing and sent back, which would put the mask in the value's place.
func (v Values) checkUnmasked(def endpoint.Stored) error {
	ep, err := def.Endpoint()
	if err != nil {
		return nil // the change may be the cure
	}
	masked := ep.Masked()
	var problems []error
	for _, s := range EndpointSettings {
		if value := strings.TrimSpace(v[s.Name]); s.Secret && strings.Contains(value, "***") && value == s.in(&masked).String() && value != s.in(&def.Settings).String() {
			problems = append(problems, invalid(s.Name, "is masked, as a listing shows it: give the whole value, or leave it out to keep it"))
		}
	}
	return errors.Join(problems...)
}

// invalidSettings gives each of an endpoint's problems its field.
func invalidSettings(err error) error {
	problems, ok := errors.AsType[endpoint.Problems](err)
	if !ok {
		return err
	}
	var list []error
	for _, p := range problems {
		list = append(list, &Invalid{p.Setting, p.Err})
	}
	return errors.Join(list...)
}
