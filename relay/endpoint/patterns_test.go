package endpoint

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPatternsMatch(t *testing.T) {
	ps, err := ParsePatterns("order.*, Push Hook ,carts/*")
	require.NoError(t, err)
	for eventType, want := range map[string]bool{
		"order.paid": true, "order.item.added": true, "Push Hook": true, "carts/create": true,
		"order": false, "orders.x": false, "Order.paid": false, "push hook": false, "Push Hooks": false,
	} {
		require.Equal(t, want, ps.Match(eventType), eventType)
	}
	require.True(t, Patterns{"*"}.Match("anything at all"))
}

func TestWrongPatterns(t *testing.T) {
	for _, text := range []string{
		"", ",", "a,,b", "*.created", "a.**", "order.paid user.created", "a.b; c.*", "a\nb", "\xff", `"a.*"`, `["a"]`,
		strings.Repeat("a", maxPattern+1), strings.Repeat("a,", maxPatterns+1),
	} {
		_, err := ParsePatterns(text)
		require.Error(t, err, "%.20q", text)
	}
}

func FuzzPatterns(f *testing.F) {
	f.Add("order.*, Push Hook,*,")
	f.Fuzz(func(t *testing.T, text string) {
		ps, err := ParsePatterns(text)
		if err != nil {
			return
		}
		again, err := ParsePatterns(ps.String())
		require.NoError(t, err)
		require.Equal(t, ps, again)
	})
}
