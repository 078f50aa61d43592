package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// withAliases accepts what people type before they have read the help.
func withAliases(args []string) []string {
	switch {
	case len(args) > 0 && args[0] == "help":
		return slices.Concat(args[1:], []string{"--help"})
	case len(args) > 0 && args[0] == "--version":
		return slices.Concat([]string{"version"}, args[1:])
	}
	return args
}

// explainUsage points from the parser's error to the help of the command that it had reached.
func explainUsage(err error) error {
	words := []string{"outbox-relay"}
	if parse, ok := errors.AsType[*kong.ParseError](err); ok {
		for _, step := range parse.Context.Path {
			if step.Command != nil {
				words = append(words, step.Command.Name)
			}
		}
	}
	command := strings.Join(words, " ")
	return usageError{fmt.Errorf("%w: see `%s --help`", hideValue(err, command), command)}
}

// quotesAValue matches the parser's errors that repeat a word which is no flag.
var quotesAValue = regexp.MustCompile(`(?s)^(unexpected argument) |^(--[\w-]+): expected .* but got "`)

// hideValue keeps a secret, or the rest of a header that lacked its quotes, out of a usage error.
func hideValue(err error, command string) error {
	m := quotesAValue.FindStringSubmatch(err.Error())
	switch {
	case m == nil || !strings.HasPrefix(command, "outbox-relay endpoints "):
		return err
	case m[1] != "" && strings.HasSuffix(command, " import"):
		return errors.New("import reads standard input: put < before the file's name")
	case m[1] != "":
		return errors.New("there is an argument too many: put each value after its flag, in quotes if it has spaces")
	}
	return fmt.Errorf("%s has no value: give it one, as in %[1]s=VALUE if that starts with a dash", m[2])
}
