package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/endpoint"
)

// environment holds the OUTBOX_ variables that are set, and what is wrong with them.
type environment struct {
	// values are trimmed and never empty. A file's content is under its secret's name.
	values   map[string]string
	problems []error
	// unreadable secrets have been reported, and need not be called missing too.
	unreadable []string
	// files and paths are by the name of their _FILE variable.
	files secretFiles
	paths map[string]string
}

// readEnvironment reads the files too, but for those that have been read already.
func readEnvironment(environ []string, read secretFiles) *environment {
	env := &environment{values: lookUpAll(environ), files: secretFiles{}, paths: map[string]string{}}
	maps.Copy(env.files, read)
	maps.DeleteFunc(env.values, func(name, value string) bool {
		return value == "" || !strings.HasPrefix(strings.ToUpper(name), prefix)
	})
	for _, v := range (variables{}).list() {
		if v.secret && env.has(v.name+fileSuffix) {
			env.readTwin(v.name)
		}
	}
	return env
}

// lookUpAll trims each value. The last entry of a name wins, as in os/exec, even when it is empty.
func lookUpAll(environ []string) map[string]string {
	values := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = strings.TrimSpace(value)
	}
	return values
}

func (env *environment) has(name string) bool {
	return env.values[name] != ""
}

func (env *environment) definesEndpoint() bool {
	return slices.ContainsFunc(variables{}.list(), func(v variable) bool {
		return strings.HasPrefix(v.name, endpointPrefix) && (env.has(v.name) || slices.Contains(env.unreadable, v.name))
	})
}

// check records err, if there is one, under the name that the user set.
func (env *environment) check(name string, err error) {
	if err == nil || slices.Contains(env.unreadable, name) {
		return
	}
	if env.has(name + fileSuffix) {
		name += fileSuffix
	}
	env.problems = append(env.problems, fmt.Errorf("%s: %w", name, err))
}

func (env *environment) checkSettings(namePrefix string, problems endpoint.Problems) {
	for _, p := range problems {
		env.check(namePrefix+strings.ToUpper(strings.ReplaceAll(p.Setting, "-", "_")), p.Err)
	}
}

func (env *environment) readTwin(name string) {
	var err error
	if env.has(name) {
		err = fmt.Errorf("is set, and so is %s: keep one of them", name)
	} else {
		env.values[name], err = env.readFile(name + fileSuffix)
	}
	if err != nil {
		env.check(name, err)
		env.unreadable = append(env.unreadable, name)
	}
}

func (env *environment) readFile(twin string) (string, error) {
	env.paths[twin] = env.values[twin]
	if _, read := env.files[twin]; !read {
		env.files[twin] = readSecretFile(env.paths[twin])
	}
	if problem := env.files[twin].problem; problem != "" {
		return "", errors.New(problem)
	}
	return env.files[twin].text, nil
}
