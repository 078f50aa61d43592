package filter

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func list(item string, n int) string {
	return "[" + strings.Repeat(item+",", n-1) + item + "]"
}

func allocated(fn func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fn()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// Left to run, each of these would take minutes or gigabytes.
func TestExpensiveFilterIsStopped(t *testing.T) {
	payload := `{"l": ` + list("1", 10_000) + `, "s": "` + strings.Repeat("a", 1<<20) + `", "deep": ` +
		strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + `}`
	sum := "a"
	for range 8 {
		sum = "(" + sum + "+" + sum + ")"
	}
	for name, text := range map[string]string{
		"nested loops":    `payload.l.all(a, payload.l.all(b, a == b))`,
		"empty loops":     `payload.l.all(a, payload.l.filter(b, false) == [])`,
		"search in loop":  `payload.l.all(a, !(2 in payload.l))`,
		"text in loop":    `payload.l.all(a, size(payload.s) > 0)`,
		"doubled text":    `[id]` + strings.Repeat(`.map(a, `+sum+`)`, 3) + ` == []`,
		"doubled list":    `[[id]]` + strings.Repeat(`.map(a, `+sum+`)`, 2) + `.all(a, "" in ` + sum + `)`,
		"doubled tree":    `[id]` + strings.Repeat(`.map(a, `+list("a", 600)+`)`, 3) + ` == []`,
		"tree from loops": `[` + list("1", 1000) + `].all(a, a.map(b, a) == a.map(b, a))`,
		"wide literals":   `[` + list("1", 450) + `].all(a, [` + list("a", 450) + `].all(b, ` + list("b", 450) + `==` + list("b", 450) + `))`,
		"slow pattern":    `payload.s.matches("(a?){200}b")`,
		"time zones":      `payload.l.all(a, created_at.getHours("+01:00") > 0)`,
		"deep payload":    `payload.deep == payload.deep`,
	} {
		t.Run(name, func(t *testing.T) {
			f, in := mustParse(t, text), input(payload)
			require.Less(t, allocated(func() {
				_, err := f.Match(in)
				require.ErrorContains(t, err, "cost limit")
			}), uint64(16<<20))
		})
	}
}

func TestOrdinaryLoopIsWithinTheLimit(t *testing.T) {
	in := input(`{"items": ` + list(`{"sku": "a", "qty": 1, "price": 1.5, "name": "thing"}`, 3000) + `}`)
	requireMatch(t, `payload.items.exists(i, i.sku == "b" || i.qty > 1)`, in, false)
	requireMatch(t, `size(payload) == 40000`, input(list("1", 40_000)), true)
	requireMatch(t, `payload[0].endsWith("a")`, input(`["`+strings.Repeat("a", 2_900_000)+`"]`), true)
}

func TestHugePayloadIsReadOnlyWhereItIsUsed(t *testing.T) {
	in := input(`{"rows": ` + list("[]", 8<<20) + `, "total": 5}`)
	beside, inside, elsewhere := mustParse(t, `payload.total == 5`), mustParse(t, `size(payload.rows) > 0`), mustParse(t, `id != ""`)

	_, err := elsewhere.Match(in)
	require.NoError(t, err)
	require.Nil(t, in.reader.payload.value)
	require.Less(t, allocated(func() { requireMatch(t, beside.text, in, true) }), uint64(1<<20))
	require.Less(t, allocated(func() { _, err = inside.Match(in) }), uint64(16<<20))
	require.ErrorContains(t, err, "cost limit")
}

func TestOneFilterDoesNotChangeAnothersOutcome(t *testing.T) {
	part := list("1", maxReading/memberPrice*2/3)
	in := input(`{"a": ` + part + `, "b": ` + part + `}`)
	for range 2 {
		requireMatch(t, `size(payload.a) > 0`, in, true)
		_, err := mustParse(t, `size(payload.a) == size(payload.b)`).Match(in)
		require.ErrorContains(t, err, "cost limit")
		requireMatch(t, `size(payload.b) > 0`, in, true)
	}
}

func TestPayloadIsParsedOnce(t *testing.T) {
	in := input(`{"a": 1}`)
	requireMatch(t, `payload.a == 1`, in, true)
	first := in.reader.payload.value
	requireMatch(t, `payload.a == 2`, in, false)
	require.Same(t, first, in.reader.payload.value)
}
