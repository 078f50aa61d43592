package filter

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
)

const (
	maxText  = 4096
	maxDepth = 32
	maxLoops = 3 // nested or chained
)

// environment is built on first use, so that a relay without filters does not pay for it.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("id", cel.StringType),
		cel.Variable("type", cel.StringType),
		cel.Variable("key", cel.StringType),
		cel.Variable("tenant", cel.StringType),
		cel.Variable("payload", cel.DynType),
		cel.Variable("headers", cel.MapType(cel.StringType, cel.StringType)),
		cel.Variable("created_at", cel.TimestampType),
		cel.CrossTypeNumericComparisons(true),
		cel.ParserRecursionLimit(maxDepth),
		cel.ASTValidators(cel.ValidateComprehensionNestingLimit(maxLoops), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)
})

func compile(text string) (*Filter, error) {
	if len(text) > maxText {
		return nil, fmt.Errorf("is %d bytes long: the limit is %d", len(text), maxText)
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) }) {
		return nil, errors.New(`holds a control character, or is not UTF-8: inside a string, write it as an escape such as \x1b`)
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(text)
	if issues.Err() != nil {
		return nil, describeIssues(issues)
	}
	costs, err := inspect(parsed.NativeRep().Expr())
	if err != nil {
		return nil, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, describeIssues(issues)
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) {
		return nil, fmt.Errorf("gives %.40s, and must give true or false: write a comparison, such as payload.paid == true", result)
	}
	program, err := env.Program(checked, costs.options()...)
	if err != nil {
		return nil, fmt.Errorf("has a part that fails for every event (%.200q): correct it", err.Error())
	}
	return &Filter{text: text, program: program}, nil
}

// inspect refuses what has a cost that can't be known. It runs before the type
// checker, which itself takes exponential time over maps that are keyed by maps.
func inspect(root ast.Expr) (costs, error) {
	var c costs
	var err error
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if err != nil {
			return
		}
		for _, entry := range e.AsMap().Entries() {
			if entry.AsMapEntry().Key().Kind() != ast.LiteralKind {
				err = errors.New(`has a map whose key is computed: write each key out, as in {"a": 1}`)
			}
		}
		if call := e.AsCall(); call.FunctionName() == "matches" && len(call.Args()) > 0 {
			err = c.addPattern(call.Args()[len(call.Args())-1])
		}
	}))
	return c, err
}

// describeIssues gives the first issue, on one line. The rest usually follow from it.
func describeIssues(issues *cel.Issues) error {
	first := issues.Errors()[0]
	message := strings.Join(strings.Fields(strings.TrimSuffix(first.Message, " (in container '')")), " ")
	advice := `write a CEL expression, such as payload.total > 100 && tenant == "acme"`
	switch {
	case strings.HasPrefix(message, "undeclared reference"):
		advice = "use id, type, key, tenant, payload, headers, created_at and CEL's standard functions, and put text in quotes"
	case strings.Contains(message, "recursion"), strings.Contains(message, "nesting"):
		advice = fmt.Sprintf("nest at most %d levels, and nest or chain at most %d loops", maxDepth, maxLoops)
	}
	if at := first.Location; at.Line() > 0 {
		message = fmt.Sprintf("line %d, column %d: %s", at.Line(), at.Column()+1, message)
	}
	return fmt.Errorf("%.200s: %s", message, advice)
}
