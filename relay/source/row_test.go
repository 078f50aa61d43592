package source

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"
)

func goodRow() row {
	r := row{payloadType: pgtype.TextOID}
	r.values[fieldID], r.values[fieldType], r.values[fieldPayload] = []byte("a-1"), []byte("Push Hook"), []byte(` {"a": 1.50}`)
	return r
}

func TestRowKeepsThePayloadAndReadsBothKindsOfTimestamp(t *testing.T) {
	r := goodRow()
	r.values[fieldCreatedAt], r.values[fieldDeliverAt] = []byte("2026-01-02 03:04:05.000006+00"), []byte("2026-01-02 03:04:05")
	e := r.event()
	require.Empty(t, e.Problem)
	require.Equal(t, ` {"a": 1.50}`, string(e.Payload))
	require.Equal(t, time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC), e.CreatedAt)
	require.Equal(t, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), e.DeliverAt)

	r.payloadType, r.values[fieldPayload] = pgtype.ByteaOID, []byte(`\x5b5d`)
	require.Equal(t, "[]", string(r.event().Payload))
}

func TestAnUnusableRowSaysWhy(t *testing.T) {
	for _, c := range []struct {
		field field
		value []byte
		cause string
	}{
		{fieldID, nil, "its id"},
		{fieldID, []byte("a.b"), "its id"},
		{fieldID, []byte("a" + strings.Repeat("é", 100)), "its id"},
		{fieldType, nil, "its type"},
		{fieldType, []byte("a\nb"), "its type"},
		{fieldPayload, nil, "is null"},
		{fieldPayload, []byte(""), "not JSON"},
		{fieldPayload, []byte("{oops"), "not JSON"},
		{fieldPayload, []byte(`"text"`), "not a JSON object or array"},
		{fieldPayload, make([]byte, 25<<20+1), "over the limit"},
		{fieldHeaders, make([]byte, 64<<10+1), "64 KiB"},
		{fieldCreatedAt, []byte("infinity"), "its created_at"},
		{fieldCreatedAt, []byte("10000-01-01 00:00:00+00"), "its created_at"},
		{fieldDeliverAt, []byte("0001-01-01 00:00:00+00 BC"), "its deliver_at"},
	} {
		r := goodRow()
		r.values[c.field] = c.value
		e := r.event()
		require.Contains(t, e.Problem, c.cause)
		require.True(t, utf8.ValidString(e.ID))
	}
}

func FuzzRow(f *testing.F) {
	f.Add([]byte("id"), []byte("type"), []byte(`{}`), []byte("2026-01-02 03:04:05+00"), false)
	f.Add(bytes.Repeat([]byte("é"), 70), []byte("type"), []byte("[\xff]"), []byte("infinity"), true)
	f.Fuzz(func(t *testing.T, id, kind, payload, at []byte, bytea bool) {
		r := row{payloadType: pgtype.TextOID}
		r.values[fieldID], r.values[fieldType], r.values[fieldPayload], r.values[fieldCreatedAt] = id, kind, payload, at
		if bytea {
			r.payloadType, r.values[fieldPayload] = pgtype.ByteaOID, hex.AppendEncode([]byte(`\x`), payload)
		}
		e := r.event()
		// Whatever the row, the event fits the columns and indexes that will hold it.
		require.NotNil(t, e.Payload)
		require.LessOrEqual(t, len(e.ID), maxID)
		require.True(t, utf8.ValidString(e.ID))
		if e.Problem == "" {
			require.True(t, json.Valid(e.Payload))
			require.Equal(t, payload, e.Payload)
			require.NotContains(t, e.ID, ".")
		}
	})
}
