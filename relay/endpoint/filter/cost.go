package filter

import (
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

const (
	// maxSteps bounds one run. It is a count and not a time, so that a replay decides as the first run did.
	maxSteps     = 50_000
	bytesPerStep = 64
	zoneSteps    = 200 // a time zone is loaded from a file
)

// costs prices a filter's calls. CEL's own prices depend on types that it can't
// know for a payload, and it charges a call only once that has returned. So each
// value is also charged in full when it is built, which bounds any call on it.
type costs struct {
	patterns map[string]int // the size of each
	total    int
}

func (c costs) options() []cel.ProgramOption {
	return []cel.ProgramOption{
		cel.CostTracking(c), cel.CostLimit(maxSteps), cel.CustomDecoratorV2(chargeLiterals),
		cel.EvalOptions(cel.OptOptimize),
		// Named by overload, these come before the matcher that OptOptimize adds.
		cel.OptimizeRegex(
			&interpreter.RegexOptimization{OverloadID: overloads.Matches, RegexIndex: 1, Factory: c.matcher},
			&interpreter.RegexOptimization{OverloadID: overloads.MatchesString, RegexIndex: 1, Factory: c.matcher}),
	}
}

// CallCost is for CEL's interpreter.
func (c costs) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	steps := 0
	for _, arg := range args {
		steps += textSteps(arg)
	}
	switch {
	case function == literal:
		steps = weigh(result, maxSteps)
	case len(args) != 2:
	case function == overloads.Matches:
		text, _ := args[0].(types.String)
		pattern, _ := args[1].(types.String)
		steps = c.matchSteps(string(text), string(pattern))
	case function == operators.In && args[1].Type() == types.ListType,
		function == operators.Add && isAccumulator(args[0]),
		(function == operators.Equals || function == operators.NotEquals) && args[0].Type() == args[1].Type():
		steps = weigh(args[1], maxSteps)
	case function == operators.Add:
		steps = weigh(result, maxSteps)
	case strings.HasPrefix(function, "get"):
		steps += zoneSteps
	}
	return new(uint64(max(steps, 1)))
}

// isAccumulator reports whether v is the list that map or filter is growing.
func isAccumulator(v ref.Val) bool {
	_, ok := v.(traits.MutableLister)
	return ok
}

func textSteps(v ref.Val) int {
	switch v := v.(type) {
	case types.String:
		return len(v) / bytesPerStep
	case types.Bytes:
		return len(v) / bytesPerStep
	}
	return 0
}

// weigh counts all that v holds, and gives up soon after limit.
func weigh(v ref.Val, limit int) int {
	steps := 1 + textSteps(v)
	container, ok := v.(traits.Iterable)
	if !ok {
		return steps
	}
	for it := container.Iterator(); steps <= limit && it.HasNext() == types.True; {
		item := it.Next()
		if object, ok := v.(traits.Mapper); ok {
			steps += textSteps(item)
			item = object.Get(item)
		}
		steps += weigh(item, limit-steps)
	}
	return steps
}

const literal = "@literal"

// chargedLiteral is a list or map with computed members. Through loop variables,
// [a, a] could otherwise double a value again and again at a fixed price.
type chargedLiteral struct{ interpreter.InterpretableV2 }

func chargeLiterals(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	built, ok := step.(interpreter.InterpretableConstructor)
	if ok && slices.ContainsFunc(built.InitVals(), isComputed) {
		return chargedLiteral{step}, nil
	}
	return step, nil
}

func isComputed(step interpreter.InterpretableV2) bool {
	_, constant := step.(interpreter.InterpretableConst)
	return !constant
}

func (chargedLiteral) Function() string   { return literal }
func (chargedLiteral) OverloadID() string { return literal }

func (l chargedLiteral) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	v := l.InterpretableV2.Exec(frame)
	frame.CostTracker().EvalZeroArity(frame, l.ID(), l, v)
	return v
}

func (l chargedLiteral) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, l.Exec)
}
