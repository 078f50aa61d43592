package conformance

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/signer"
)

// The spaces, the 0 and the characters would all show a body that was re-encoded.
const (
	payload   = `{"total": 12.50, "city": "Köln 東京 🚚", "note": "<a&b> \u00e9"}`
	createdAt = 1767225600
)

// event is a row of the outbox. Its id is evt_ and its index.
type event struct{ kind, payload string }

var (
	orderPaid = event{"order.paid", payload}
	// The relay puts a large payload into its envelope in another way than a small one.
	assorted = []event{orderPaid, {"order.paid", "[\n" + payload + "\n]"}, {"order.paid", padded(100_000)}}
)

// padded returns an object of about that many bytes.
func padded(size int) string {
	return `{"items": [` + strings.Repeat(payload+", ", size/(len(payload)+2)) + `{}]}`
}

// webhook is a request as it arrived.
type webhook struct {
	header http.Header
	body   []byte
}

func (w webhook) request() *http.Request {
	req := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(w.body))
	req.Header = w.header
	return req
}

// tampered is still JSON, so that only the signature can give it away.
func (w webhook) tampered() webhook {
	return webhook{w.header, bytes.Replace(w.body, []byte("12.50"), []byte("92.50"), 1)}
}

func (w webhook) without(names ...string) webhook {
	w.header = w.header.Clone()
	for _, name := range names {
		w.header.Del(name)
	}
	return w
}

// newSecret asks the binary, as a user would.
func newSecret(w *harness.World, d signer.Dialect) string {
	return strings.TrimSpace(w.Must("keygen", "--dialect", string(d)))
}

// capture has the relay send the events, with settings such as "FORMAT=raw". It
// refuses each event once, and so returns each one's first attempt and then its retry.
func capture(w *harness.World, d signer.Dialect, secret string, events []event, settings ...string) []webhook {
	var (
		mu       sync.Mutex
		webhooks []webhook
	)
	url := harness.Serve(w.T, func(rw http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			w.T.Error(err)
		}
		mu.Lock()
		defer mu.Unlock()
		if webhooks = append(webhooks, webhook{req.Header, body}); len(webhooks)%2 == 1 {
			rw.WriteHeader(http.StatusInternalServerError)
		}
	})
	for _, setting := range append(settings, "URL="+url, "DIALECT="+string(d), "SECRET="+secret, "RETRY=1ms", "TIMEOUT=90s") {
		w.Set("OUTBOX_ENDPOINT_" + setting)
	}
	relay := w.Run()
	for i, e := range events {
		// One key keeps them in order.
		w.Exec(`INSERT INTO outbox.events (id, type, key, payload, created_at) VALUES ($1, $2, 'key', $3::text::json, to_timestamp($4::int))`,
			"evt_"+strconv.Itoa(i), e.kind, e.payload, createdAt)
	}
	w.Quiesce()
	relay.Stop()
	mu.Lock()
	defer mu.Unlock()
	require.Len(w.T, webhooks, 2*len(events))
	return slices.Clone(webhooks)
}

// sent is capture in a world of its own, with a new secret.
func sent(t *testing.T, d signer.Dialect, events []event, settings ...string) (secret string, webhooks []webhook) {
	w := harness.New(t)
	secret = newSecret(w, d)
	return secret, capture(w, d, secret, events, settings...)
}
