package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// insertWith inserts a good row, but for one column.
func insertWith(column, value string) string {
	row := map[string]string{"type": "'test'", "payload": "'{}'", column: value}
	columns := slices.Sorted(maps.Keys(row))
	var values []string
	for _, name := range columns {
		values = append(values, row[name])
	}
	return fmt.Sprintf("INSERT INTO outbox.events (%s) VALUES (%s)", strings.Join(columns, ", "), strings.Join(values, ", "))
}

func TestBadRowIsRefusedByAConstraintThatSaysWhy(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	untested := harness.Values[string](w, `SELECT conname::text FROM pg_constraint WHERE conrelid = 'outbox.events'::regclass AND contype = 'c'`)
	for _, c := range []struct {
		constraint, column string
		values             []string
	}{
		{"id_is_1_to_128_letters_digits_underscores_hyphens_or_colons", "id", []string{`''`, `'a.b'`, `'a b'`, `E'a\n'`, `'é'`, `repeat('a', 129)`}},
		{"type_is_required", "type", []string{`NULL`, `''`}},
		{"type_has_no_control_characters", "type", []string{`E'a\r\nb'`, `E'a\t'`, `E'\x7f'`, `E'\u0085'`}},
		{"type_is_at_most_1_kib", "type", []string{`repeat('a', 1025)`}},
		{"payload_is_required", "payload", []string{`NULL`}},
		{"payload_is_an_object_or_array", "payload", []string{`'null'`, `'1'`, `'"{}"'`, `'true'`}},
		{"payload_is_at_most_25_mib", "payload", []string{`('["' || repeat('a', 25 * 1024 * 1024 - 3) || '"]')::json`}},
		{"key_is_at_most_1_mib", "key", []string{`repeat('a', 1024 * 1024 + 1)`}},
		{"tenant_is_at_most_1_kib", "tenant", []string{`repeat('a', 1025)`}},
		{"headers_are_an_object_of_strings", "headers", []string{`'[]'`, `'"a"'`, `'{"a": 1}'`, `'{"a": ["b"]}'`, `'{"a": {}}'`}},
		{"headers_have_valid_http_names", "headers", []string{`'{"": "b"}'`, `'{"a b": "c"}'`, `'{"a:": "b"}'`, `'{"a\n": "b"}'`}},
		{"headers_have_no_control_characters", "headers", []string{`'{"a": "b\r\nc: d"}'`, `'{"a": "b\n"}'`}},
		{"headers_are_at_most_64_kib", "headers", []string{`jsonb_build_object('a', repeat('b', 65536))`}},
		{"deliver_at_is_in_years_1_to_9999", "deliver_at", []string{`'infinity'`, `'-infinity'`, `'10000-01-01 00:00Z'`}},
		{"created_at_is_required", "created_at", []string{`NULL`}},
		{"created_at_is_in_years_1_to_9999", "created_at", []string{`'infinity'`, `'0001-06-01 BC'`}},
	} {
		for _, value := range c.values {
			_, err := w.DB.Exec(t.Context(), insertWith(c.column, value))
			var refusal *pgconn.PgError
			require.ErrorAs(t, err, &refusal, "%s = %s", c.column, value)
			require.Equal(t, c.constraint, refusal.ConstraintName, "%s = %s", c.column, value)
		}
		untested = slices.DeleteFunc(untested, func(name string) bool { return name == c.constraint })
	}
	require.Empty(t, untested)
}

func TestEveryRowThatIsAdmittedIsSent(t *testing.T) {
	w := harness.New(t)
	w.Receiver.Answer(failFirst(1))
	w.Run("OUTBOX_ENDPOINT_RETRY=0s")
	rows := 0
	for column, values := range map[string][]string{
		"id":         {`'A-z_0:9'`, `repeat('a', 128)`},
		"type":       {`'Push Hook'`, `repeat('é', 512)`},
		"payload":    {`' [ ] '`, `'{"nul": "\u0000"}'`},
		"key":        {`''`, `E'\n'`, `repeat('a', 1024 * 1024)`},
		"tenant":     {`''`, `repeat('a', 1024)`},
		"headers":    {`'null'`, `'{}'`, `'{"a": null, "b": "", "c": " é\t"}'`},
		"deliver_at": {`'0001-01-01 00:00Z'`},
		"created_at": {`'0001-01-01 00:00:01Z'`, `'9999-12-31 23:59:59.999999Z'`},
	} {
		for _, value := range values {
			w.Exec(insertWith(column, value))
			rows++
		}
	}
	w.Quiesce()
	require.Len(t, w.Receiver.Accepted(), rows)
}

func TestDefaultIDIsAUUIDv7(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	id := harness.Value[string](w, `INSERT INTO outbox.events (type, payload) VALUES ('test', '{}') RETURNING id`)
	require.Regexp(t, `^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`, id)
	require.True(t, harness.Value[bool](w, `
		SELECT ('x' || left(replace(id, '-', ''), 12))::bit(48)::bigint
			BETWEEN floor(extract(epoch FROM created_at) * 1000) AND extract(epoch FROM now()) * 1000 FROM outbox.events`))
}
