package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/config"
)

// settingFlags has a flag for each of an endpoint's settings, and a -file twin for each secret one.
type settingFlags struct {
	kong.Plugins // one struct, made at run time
}

// newSettingFlags makes the flags of the named settings, or of all.
func newSettingFlags(only ...string) settingFlags {
	var fields []reflect.StructField
	add := func(setting admin.Setting, flag, placeholder, help string) {
		// Lists, so that a flag which is given twice is never half ignored.
		fields = append(fields, reflect.StructField{
			Name: fmt.Sprint("Flag", len(fields)), Type: reflect.TypeFor[[]string](),
			Tag: reflect.StructTag(fmt.Sprintf(`name:%q setting:%q sep:"none" group:"Settings" placeholder:%q help:%q`,
				flag, setting.Name, placeholder, strings.ReplaceAll(help, "$", "$$"))),
		})
	}
	for _, s := range admin.EndpointSettings {
		if len(only) > 0 && !slices.Contains(only, s.Name) {
			continue
		}
		if s.Default != "" {
			s.Help += " Default: " + s.Default
		}
		add(s, s.Name, "TEXT", s.Help)
		if s.Secret {
			add(s, s.Name+"-file", "PATH", "The same from a file, or from standard input if PATH is -.")
		}
	}
	return settingFlags{kong.Plugins{reflect.New(reflect.StructOf(fields)).Interface()}}
}

// values returns the settings that were given.
func (f settingFlags) values(ctx context.Context) (admin.Values, error) {
	given := map[string][]string{}
	stdinTaken := false
	for field, flag := range reflect.ValueOf(f.Plugins[0]).Elem().Fields() {
		name, setting := field.Tag.Get("name"), field.Tag.Get("setting")
		for _, text := range flag.Interface().([]string) {
			var err error
			switch {
			case text == "-" && stdinTaken:
				err = errors.New("standard input can hold only one setting: put the other in a file")
			case text == "-":
				stdinTaken = true
				text, err = fromStdin(ctx, func() (string, error) { return config.ReadSecret(os.Stdin) })
			case name != setting:
				text, err = config.ReadSecretFile(text)
			}
			if err != nil {
				return nil, &admin.Invalid{Field: name, Err: err}
			}
			given[setting] = append(given[setting], text)
		}
	}
	values := admin.Values{}
	for _, s := range admin.EndpointSettings {
		texts := given[s.Name]
		if len(texts) > 1 && s.Separator == "" {
			return nil, &admin.Invalid{Field: s.Name, Err: errors.New("is given twice: keep one")}
		}
		if len(texts) > 0 {
			values[s.Name] = strings.Join(texts, s.Separator)
		}
	}
	return values, nil
}
