package listen

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/outbox-relay/outbox-relay/signer"
)

// record is what is printed about a request.
type record struct {
	Time     time.Time      `json:"time"`
	Method   string         `json:"method"`
	Path     string         `json:"path"`
	Dialect  signer.Dialect `json:"dialect"`
	Verified bool           `json:"verified"`
	Status   int            `json:"status"`

	ID        string `json:"id,omitempty"`
	Type      string `json:"type,omitempty"`
	Arrival   int    `json:"arrival,omitempty"`
	Challenge bool   `json:"challenge,omitempty"`

	Error  string  `json:"error,omitempty"`
	Causes []cause `json:"causes,omitempty"`

	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
	// Binary keeps the bytes of a body that a JSON string can't hold.
	Binary []byte `json:"body_base64,omitempty"`
}

// credentials are the headers that hold a secret in the clear.
var credentials = []string{"Authorization", "Proxy-Authorization", "Cookie", "X-Api-Key", "X-Gitlab-Token"}

func newRecord(req *http.Request, body []byte, signing signer.Config) *record {
	// The query is left out: it often holds a token.
	rec := &record{Time: time.Now(), Method: req.Method, Path: req.URL.EscapedPath(), Dialect: signing.Dialect, Headers: map[string]string{}}
	for name, values := range req.Header {
		value := strings.Join(values, ", ")
		isSecret := func(secret string) bool { return slices.Contains(strings.Fields(value), secret) || value == secret }
		if slices.Contains(credentials, name) || slices.ContainsFunc(signing.Secrets, isSecret) {
			value = "***"
		}
		rec.Headers[name] = value
	}
	rec.setBody(body)
	return rec
}

func (rec *record) setBody(body []byte) {
	rec.Body, rec.Binary = string(body), nil
	if !utf8.Valid(body) {
		rec.Binary = body
	}
}

// eventType looks wherever a dialect puts it, and returns "" if there is none.
func eventType(req request) string {
	h := req.header
	if name := cmp.Or(h.Get("X-Github-Event"), h.Get("X-Gitlab-Event"), h.Get("X-Shopify-Topic"), h.Get("Shopify-Topic")); name != "" {
		return name
	}
	var envelope struct {
		Type  string
		Event struct{ Type string }
	}
	_ = json.Unmarshal(req.body, &envelope) // any body may be signed
	if envelope.Type == "event_callback" {
		return envelope.Event.Type
	}
	return envelope.Type
}
