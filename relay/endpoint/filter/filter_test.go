package filter

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

func input(payload string) *Input {
	return NewInput(&event.Event{
		ID: "evt_1", Type: "order.paid", Key: "eu-17", Tenant: "acme", Payload: []byte(payload),
		Headers: []byte(`{"X-Region": "eu-1"}`), CreatedAt: time.Date(2026, 3, 1, 12, 0, 0, 0, time.FixedZone("", 3600)),
	})
}

func mustParse(t testing.TB, text string) *Filter {
	t.Helper()
	f, err := Parse(text)
	require.NoError(t, err, text)
	return f
}

func requireMatch(t testing.TB, text string, in *Input, want bool) {
	t.Helper()
	got, err := mustParse(t, text).Match(in)
	require.NoError(t, err, text)
	require.Equal(t, want, got, text)
}

func TestExpressions(t *testing.T) {
	in := input(` {"total": 12.50, "n": 3, "big": 9007199254740993, "huge": 18446744073709551615, "none": null, "paid": true,
		"n\u0061me": "Zo\u00eb \"Z\"", "twice": 1, "twice": 2, "items": [{"sku": "a", "qty": 1}, {"sku": "]}", "qty": 5}]} `)
	for _, text := range []string{
		`id == "evt_1" && type == "order.paid" && key == "eu-17" && tenant == "acme"`,
		`type.startsWith("order.") && key.matches("^eu-[0-9]+$") && matches(id, "(?i)^[A-Zа-я]+_1") && type in ["a", "order.paid"]`,
		`headers["X-Region"] == "eu-1" && !("traceparent" in headers)`,
		`created_at == timestamp("2026-03-01T11:00:00Z") && created_at.getHours() == 11`,
		`payload.total > 12 && payload.total == 12.5 && payload.n == 3.0 && payload.n < 3.5 && payload.n + 1 == 4`,
		`payload.n in [1.0, 3.0] && payload.total in [1, 12.5] && !(payload.total in [12, 13]) && !(payload.none in ["a"])`,
		`payload.big in [9007199254740993] && !(payload.big in [9007199254740992, 1])`,
		`payload.big == 9007199254740993 && payload.big != 9007199254740992 && payload.big > 9007199254740992`,
		`payload.huge == 18446744073709551615u && payload.huge > 18446744073709551614u && payload.huge > 1`,
		`payload.none == null && has(payload.none) && !has(payload.other) && payload.paid == true`,
		`payload.name == 'Zoë "Z"' && payload.twice == 2 && type(payload.name) == string`,
		`payload.items.exists(i, i.sku == "]}" && i.qty > 1) && payload.items.map(i, i.qty) == [1, 5]`,
		`payload.items.filter(i, i.qty > 1).size() == 1 && payload.items[0] == {"sku": "a", "qty": 1}`,
		"// a comment\r\npayload.other > 1 ||\r\n\tpayload.paid",
	} {
		requireMatch(t, text, in, true)
		requireMatch(t, "!("+text+")", in, false)
	}
	requireMatch(t, `size(headers) == 0 && key == "" && payload[1] == 2`, NewInput(&event.Event{Payload: []byte("[1,2]")}), true)
}

func TestWrongExpressionIsRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		`payload.total >`:           "line 1, column 16: Syntax error",
		`type = "a"`:                "Syntax error",
		`total > 1`:                 "undeclared reference to 'total': use id, type",
		`tenant == 1`:               "no matching overload",
		`payload.paid`:              "must give true or false",
		`'type == "a"'`:             "gives string",
		"id == '\x00'":              "control character",
		`id.matches("(")`:           "is not a regular expression",
		`id.matches(key)`:           "computed pattern",
		`id.matches("^\\pL{900}$")`: "too large",
		`id.matches("(?i)` + strings.Repeat("[b-𞤀]", 11) + `")`:      "too large",
		`created_at > timestamp("monday")`:                           "timestamp",
		`[1].map(a, {a: a}) == []`:                                   "key is computed",
		`payload.all(a, a.all(b, b.all(c, c.all(d, d))))`:            "at most 3 loops",
		strings.Repeat("(", 100) + "true" + strings.Repeat(")", 100): "at most 32 levels",
		`id == "` + strings.Repeat("a", maxText) + `"`:               "the limit is 4096",
	} {
		_, err := Parse(text)
		require.ErrorContains(t, err, want, text)
		require.NotContains(t, err.Error(), "\n")
	}
}

func TestFailureNamesTheCauseAndShowsNoPayload(t *testing.T) {
	in := input(`{"s": "MARK", "n": 7741, "list": [], "wide": [77417741774177417741774]}`)
	for text, want := range map[string]string{
		`payload.total > 1`:                   `there is no "total"`,
		`payload[payload.s] == 1`:             "a key is missing",
		`payload.total in [1, 2]`:             `there is no "total"`,
		`payload.s > 1`:                       "wrong type",
		`payload.n.matches("a")`:              "wrong type",
		`payload.list[payload.n] == 1`:        "out of range",
		`payload.n / 0 == 1`:                  "divides by zero",
		`payload.n * 9223372036854775807 > 1`: "overflows",
		`timestamp(payload.s) < created_at`:   "converted",
		`created_at.getHours(payload.s) == 1`: "converted",
		`payload.wide == [1]`:                 "more than 64 bits",
	} {
		_, err := mustParse(t, text).Match(in)
		require.ErrorContains(t, err, want, text)
		require.NotRegexp(t, "MARK|7741", err.Error())
	}
	_, err := mustParse(t, `created_at.getHours() < 9`).Match(NewInput(&event.Event{}))
	require.ErrorContains(t, err, "no created_at")
}

func TestProgramIsSharedUntilNoEndpointHasIt(t *testing.T) {
	const text = `id == "shared"`
	require.Same(t, mustParse(t, text), mustParse(t, " "+text+"\n"))
	require.Eventually(t, func() bool {
		runtime.GC()
		_, kept := shared.Load(text)
		return !kept
	}, time.Minute, time.Millisecond)
}

func FuzzParse(f *testing.F) {
	f.Add(`payload.a.exists(x, x > 1) || key.matches("a+")`)
	f.Add(`{"a": [payload]}.a[0].s + id == string(created_at)`)
	f.Fuzz(func(t *testing.T, text string) {
		if filter, _ := Parse(text); filter != nil && !strings.Contains(text, "MARK") {
			_, err := filter.Match(input(`{"a": [1, 2.5, null], "s": "MARK"}`))
			require.NotContains(t, fmt.Sprint(err), "MARK")
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	f := mustParse(b, `payload.total > 100 && type == "order.paid"`)
	e := input(`{"id": 17, "total": 142.5, "note": "` + strings.Repeat("x", 500) + `", "items": [{"sku": "a"}, {"sku": "b"}]}`).event
	for b.Loop() {
		_, _ = f.Match(NewInput(e))
	}
}

func TestManualsExamplesHold(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/filters.md")
	require.NoError(t, err)
	_, examples, found := strings.Cut(string(manual), "```cel\n")
	require.True(t, found)
	examples, _, _ = strings.Cut(examples, "```")
	in := input(`{"total": 101, "currency": "EUR", "items": [{"sku": "gift-1"}], "test": true}`)
	for example := range strings.Lines(examples) {
		requireMatch(t, example, in, true)
	}
	requireMatch(t, `double(payload.total) * 1.2 > 100`, in, true)
}
