package harness

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin/web"
	"github.com/outbox-relay/outbox-relay/internal/relayproc"
)

// The tokens of every admin listener.
const (
	AdminToken = "harness-admin-token-0123456789abcdef"
	ReadToken  = "harness-read-token-0123456789abcdef"
)

// Admin is a relay with its admin listener.
type Admin struct {
	*Relay
	URL string // with no path
}

// StartAdmin is Start with the admin listener on a free port. It waits for the listener alone.
func (w *World) StartAdmin(env ...string) *Admin {
	w.T.Helper()
	r := w.Start(slices.Concat([]string{
		"OUTBOX_ADMIN_ADDR=127.0.0.1:0", "OUTBOX_ADMIN_TOKEN=" + AdminToken, "OUTBOX_ADMIN_READ_TOKEN=" + ReadToken,
	}, env)...)
	address, err := r.Address(Context(w.T), web.Listening)
	require.NoError(w.T, err)
	return &Admin{r, "http://" + address}
}

// RunAdmin is StartAdmin, and then waits until the relay streams.
func (w *World) RunAdmin(env ...string) *Admin {
	w.T.Helper()
	a := w.StartAdmin(env...)
	require.NoError(w.T, a.WaitFor(Context(w.T), relayproc.Ready))
	return a
}

// Reply is an answer of the admin listener.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Call makes a request, and follows no redirect. The token and the body may be empty.
// A body is JSON unless the headers, which are pairs of name and value, say otherwise.
func (a *Admin) Call(t testing.TB, token, method, path, body string, headers ...string) Reply {
	t.Helper()
	req, err := http.NewRequestWithContext(Context(t), method, a.URL+path, strings.NewReader(body))
	require.NoError(t, err)
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	if body != "" {
		req.Header.Set("Content-Type", "application/json")
	}
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return Reply{resp.StatusCode, resp.Header, string(text)}
}

// Decode requires a reply to have this status, and reads its JSON.
func Decode[T any](t testing.TB, status int, r Reply) (value T) {
	t.Helper()
	require.Equal(t, status, r.Status, r.Body)
	require.NoError(t, json.Unmarshal([]byte(r.Body), &value), r.Body)
	return value
}
