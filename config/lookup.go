package config

import (
	"errors"
	"slices"
	"strings"
)

// Lookup reads one variable as Load does, for a command that the others must
// not stop. source is its name, or that of its _FILE twin if the value came from there.
func Lookup(environ []string, name string) (value, source string, err error) {
	twin := name + fileSuffix
	env := readEnvironment(slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		return !strings.HasPrefix(entry, name+"=") && !strings.HasPrefix(entry, twin+"=")
	}), nil)
	if source = name; env.has(twin) {
		source = twin
	}
	return env.values[name], source, errors.Join(env.problems...)
}

// HasDatabase reports whether the environment names a database, rightly or
// not, so that a missing one can be reported together with Load's errors.
func HasDatabase(environ []string) bool {
	values := lookUpAll(environ)
	return values[prefix+"DATABASE_URL"] != "" || values[prefix+"DATABASE_URL"+fileSuffix] != ""
}
