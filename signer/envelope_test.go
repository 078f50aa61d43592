package signer_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/signer"
)

func envelope(t *testing.T, vector string, m signer.Message, payload string) string {
	return string(bytes.Join(vectors[vector].signer(t).AppendBody(nil, m, []byte(payload)), nil))
}

func TestEnvelopeTimesAreInUTCWithTheirFraction(t *testing.T) {
	m := signer.Message{CreatedAt: time.Date(2026, 1, 1, 1, 0, 0, 120_000, time.FixedZone("", 3600))}
	require.Contains(t, envelope(t, "standard", m, "{}"), `"timestamp":"2026-01-01T00:00:00.00012Z"`)
	require.Contains(t, envelope(t, "slack", m, "{}"), `"event_ts":"1767225600.000120"`)
}

func TestNoCreationTimeIsInvented(t *testing.T) {
	m := signer.Message{ID: "a", Type: "<b>"}
	require.Equal(t, `{"type":"<b>","data":{}}`, envelope(t, "standard", m, "{}"))
	require.Equal(t, `{"type":"event_callback","team_id":"T0RELAY","api_app_id":"A0RELAY","event_id":"a","event":{"type":"<b>","data":{}}}`,
		envelope(t, "slack", m, "{}"))
	require.Contains(t, envelope(t, "stripe", m, "{}"), `.dahlia","type":"<b>",`)
	require.NotContains(t, signed(t, with(signer.Shopify, "secret")), "X-Shopify-Triggered-At")
}

func TestStripePutsAnArrayInAListObject(t *testing.T) {
	require.Contains(t, envelope(t, "stripe", vectorMessage(), "\n [1.0]"), `"data":{"object":{"object":"list","data":`+"\n [1.0]}}}")
	require.Contains(t, envelope(t, "stripe", vectorMessage(), "\n {}"), `"data":{"object":`+"\n {}}}")
}

func TestPayloadIsNotCopied(t *testing.T) {
	payload := []byte(`["x"]`)
	pieces := newSigner(t, vectorSecret).AppendBody(nil, signer.Message{Type: "a"}, payload)
	require.Same(t, &payload[0], &pieces[1][0])
	require.Equal(t, `{"type":"a","data":`+string(payload)+`}`, string(bytes.Join(pieces, nil)))
}

func TestSignRefusesATypeThatWouldBreakItsHeader(t *testing.T) {
	for _, name := range []string{"gitlab", "gitlab-token", "github", "shopify"} {
		h := http.Header{}
		require.ErrorContains(t, vectors[name].signer(t).Sign(h, signer.Message{ID: "a", Type: "a\r\nB: c"}), "control character")
		require.Empty(t, h)
	}
}

func FuzzEnvelope(f *testing.F) {
	f.Add("a\"\\\n\x00\u2028\xff", []byte(" [1]"))
	f.Fuzz(func(t *testing.T, text string, payload []byte) {
		if !json.Valid(payload) || !utf8.Valid(payload) || len(payload) > 1000 {
			return
		}
		for name, field := range map[string]string{"standard": "type", "stripe": "id", "slack": "event_id"} {
			body := envelope(t, name, signer.Message{ID: text, Type: text}, string(payload))
			require.True(t, utf8.ValidString(body))
			require.Contains(t, body, string(payload))
			var fields map[string]json.RawMessage
			require.NoError(t, json.Unmarshal([]byte(body), &fields))
			var got string
			require.NoError(t, json.Unmarshal(fields[field], &got))
			require.Equal(t, string([]rune(text)), got)
		}
	})
}
