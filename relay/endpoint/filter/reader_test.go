package filter

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// requireSame compares what a filter sees with what encoding/json decodes.
func requireSame(t *testing.T, want any, got ref.Val) {
	switch want := want.(type) {
	case map[string]any:
		require.EqualValues(t, len(want), got.(traits.Mapper).Size())
		for name, member := range want {
			requireSame(t, member, got.(traits.Mapper).Get(types.String(name)))
		}
	case []any:
		require.EqualValues(t, len(want), got.(traits.Lister).Size())
		for i, item := range want {
			requireSame(t, item, got.(traits.Lister).Get(types.Int(i)))
		}
	case float64:
		require.True(t, want == got.ConvertToType(types.DoubleType).Value(), "%v is not %v", got, want)
	default:
		require.Equal(t, types.DefaultTypeAdapter.NativeToValue(want), got)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(` { "a" : [1, -2.5e3, true, false, null, "\\", "\"]", {}], "\u0061": {"b":[[]]}, "": "\ud800" } `)
	f.Add(`[0,"a"	,{"a":1},18446744073709551615]`)
	f.Add(`{"a": [1, "`)
	whole := mustParse(f, `payload == payload`)
	f.Fuzz(func(t *testing.T, payload string) {
		in := input(payload)
		_, err := whole.Match(in)
		var want any
		if json.Unmarshal([]byte(payload), &want) != nil || len(payload) > 10_000 {
			return // it only has to end
		}
		if err != nil {
			require.Regexp(t, "64 bits|cost limit", err.Error())
			return
		}
		in.reader.begin()
		requireSame(t, want, in.reader.read(&in.reader.payload))
	})
}

func TestIntegersCompareExactly(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		n := rapid.Int64Range(-1<<63+1, 1<<63-2).Draw(rt, "n")
		m := n + rapid.Int64Range(-1, 1).Draw(rt, "difference")
		in := input(fmt.Sprintf(`{"n": %d, "m": %d}`, n, m))
		for operator, want := range map[string]bool{"==": n == m, "<": n < m, ">=": n >= m} {
			text := strings.ReplaceAll(fmt.Sprintf("[payload.n ? %d, payload.n ? payload.m] == [%t, %[2]t]", m, want), "?", operator)
			f, err := Parse(text)
			require.NoError(rt, err)
			matched, err := f.Match(in)
			require.NoError(rt, err)
			require.True(rt, matched, text)
		}
	})
}
