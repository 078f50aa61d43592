package endpoint

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/relay/event"
)

func TestBody(t *testing.T) {
	const payload = "{\"total\": 12.50,\n \"html\": \"<&>😀\", \"n\": 12345678901234567890} "
	ev := &event.Event{
		Type:      `a<b>&"c"\é`,
		Payload:   []byte(payload),
		CreatedAt: time.Date(2026, 1, 1, 1, 0, 0, 0, time.FixedZone("", 3600)),
	}
	body := func(format Format) string { return string(bytes.Join((&Endpoint{Format: format}).Body(ev), nil)) }

	require.Equal(t, payload, body(Raw))
	require.Equal(t, `{"type":"a<b>&\"c\"\\é","timestamp":"2026-01-01T00:00:00Z","data":`+payload+`}`, body(Native))

	ev.CreatedAt = ev.CreatedAt.Add(120 * time.Microsecond)
	require.Contains(t, body(Native), `"2026-01-01T00:00:00.00012Z"`)
}

func TestLargePayloadIsNotCopied(t *testing.T) {
	ev := &event.Event{Type: "a", Payload: []byte(`["` + strings.Repeat("x", maxCopied) + `"]`)}
	pieces := (&Endpoint{Format: Native}).Body(ev)
	require.Same(t, &ev.Payload[0], &pieces[1][0])
	require.Equal(t, `{"type":"a","data":`+string(ev.Payload)+`}`, string(bytes.Join(pieces, nil)))
}

func FuzzBodyType(f *testing.F) {
	f.Add("a\"\\\n\x00\u2028\xff")
	f.Fuzz(func(t *testing.T, eventType string) {
		body := (&Endpoint{Format: Native}).Body(&event.Event{Type: eventType, Payload: []byte("{}")})[0]
		require.True(t, utf8.Valid(body))
		var got struct{ Type string }
		require.NoError(t, json.Unmarshal(body, &got))
		require.Equal(t, string([]rune(eventType)), got.Type)
	})
}
