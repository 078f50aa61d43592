package source

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseTableName(t *testing.T) {
	for text, want := range map[string]TableName{
		"outbox":                 {"public", "outbox"},
		" App . Outbox\r\n":      {"app", "outbox"},
		`app."OutboxEvent"`:      {"app", "OutboxEvent"},
		`"a.b"."say ""hi""; --"`: {"a.b", `say "hi"; --`},
		"Ärger_2":                {"public", "Ärger_2"},
	} {
		got, err := parseTableName(text)
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "a.b.c", "a b", `"a`, `""`, "a;drop table b", "1a", "a."} {
		_, err := parseTableName(text)
		require.ErrorContains(t, err, "is not a table name", text)
	}
}

func FuzzParseTableName(f *testing.F) {
	f.Add(`app."Out""box"`)
	f.Add("Outbox")
	f.Fuzz(func(t *testing.T, text string) {
		if name, err := parseTableName(text); err == nil {
			// The checkpoint stores the name in this form.
			again, err := parseTableName(name.String())
			require.NoError(t, err)
			require.Equal(t, name, again)
		}
	})
}

func TestParseColumns(t *testing.T) {
	got, err := ParseColumns("ID = event_id, payload=\"Body\",\r\nkey=,\n")
	require.NoError(t, err)
	require.Equal(t, Columns{"id": "event_id", "payload": "Body", "key": ""}, got)

	for text, cause := range map[string]string{
		"body":         "is not FIELD=COLUMN",
		"body=payload": "the fields are id, type, payload",
		"id=a,id=b":    "mapped twice",
		"payload=":     "is required",
	} {
		_, err := ParseColumns(text)
		require.ErrorContains(t, err, cause, text)
	}
}

func FuzzParseColumns(f *testing.F) {
	f.Add("id=a, key=")
	f.Fuzz(func(t *testing.T, text string) {
		columns, _ := ParseColumns(text)
		for name, column := range columns {
			require.Contains(t, fieldNames, name)
			require.False(t, column == "" && (name == "id" || name == "type" || name == "payload"))
		}
	})
}
