package filter

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

const (
	maxPatterns   = 1000 // the sizes of a filter's patterns, together
	matchPerStep  = 16   // bytes of text, times the pattern's size
	wideRangeSize = 100
)

var (
	ignoresCase = regexp.MustCompile(`\(\?[a-zA-Z]*i`)
	wideRange   = regexp.MustCompile(`-(?:\\x\{|[^\x00-\x7f])`)

	errLargePatterns = errors.New("its regular expressions are too large: shorten them, or use + in place of a count such as {1,500}")
)

func (c *costs) addPattern(e ast.Expr) error {
	pattern, ok := e.AsLiteral().(types.String)
	if !ok {
		return errors.New(`gives matches() a computed pattern: write it out, as in key.matches("^eu-")`)
	}
	if ignoresCase.MatchString(string(pattern)) {
		// Parsing folds the case of each character in a range, which takes milliseconds for a wide one.
		if c.total += wideRangeSize * len(wideRange.FindAllString(string(pattern), -1)); c.total > maxPatterns {
			return errLargePatterns
		}
	}
	parsed, err := syntax.Parse(string(pattern), syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf("%.40q is not a regular expression (%s): use RE2's syntax", string(pattern), bad.Code)
	}
	if c.patterns == nil {
		c.patterns = map[string]int{}
	}
	size := patternSize(parsed)
	c.patterns[string(pattern)] = size
	if c.total += size; c.total > maxPatterns {
		return errLargePatterns
	}
	return nil
}

// patternSize is about the number of instructions, without the expense of compiling them.
func patternSize(re *syntax.Regexp) int {
	size := len(re.Rune)
	if re.Op != syntax.OpLiteral {
		size = 1 + size/16
	}
	for _, sub := range re.Sub {
		size += patternSize(sub)
	}
	return size * max(re.Min, re.Max, 1)
}

func (c costs) matchSteps(text, pattern string) int {
	return int(min(int64(len(text))*int64(c.patterns[pattern])/matchPerStep, maxSteps+1))
}

// matcher compiles a pattern once, and refuses a match that is over the limit before it begins.
func (c costs) matcher(call interpreter.InterpretableCall, pattern string) (interpreter.InterpretableCall, error) {
	re, err := regexp.Compile(pattern)
	return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), func(args ...ref.Val) ref.Val {
		text, ok := args[0].(types.String)
		if !ok {
			return types.NoSuchOverloadErr()
		}
		if c.matchSteps(string(text), pattern) > maxSteps {
			stopForCost()
		}
		return types.Bool(re.MatchString(string(text)))
	}), err
}
