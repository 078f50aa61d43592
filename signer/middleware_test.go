package signer_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/signer"
)

var echo = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "handled %s %s", signer.DeliveryID(r.Context()), body)
})

// post sends a request, signed over one body and carrying another, to a server that runs the handler.
func post(t *testing.T, handler http.Handler, v vector, signedBody string, sent io.Reader) string {
	server := httptest.NewServer(handler)
	defer server.Close()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, sent)
	require.NoError(t, err)
	require.NoError(t, v.signer(t).Sign(req.Header, signer.Message{ID: vectorID, Type: "a", Body: [][]byte{[]byte(signedBody)}}))
	resp, err := server.Client().Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return fmt.Sprintf("%d %s", resp.StatusCode, answer)
}

func TestMiddlewareHandsOnTheIDAndTheRawBody(t *testing.T) {
	eachVector(t, func(t *testing.T, v vector) {
		require.Equal(t, "200 handled "+vectorID+" "+v.body, post(t, v.verifier(t).Middleware(echo), v, v.body, strings.NewReader(v.body)))
	})
}

func TestMiddlewareRefuses(t *testing.T) {
	v := vectors["github"]
	verifier, err := signer.Config{Dialect: v.dialect, Secrets: []string{v.secret}, MaxBody: 4}.NewVerifier()
	require.NoError(t, err)
	guarded := verifier.Middleware(echo)
	chunked := func(body string) io.Reader { return io.MultiReader(strings.NewReader(body)) }

	require.Regexp(t, `^200 handled`, post(t, guarded, v, "1234", chunked("1234")))
	require.Regexp(t, `^413 .* 4 bytes\n$`, post(t, guarded, v, "12345", chunked("12345")))
	require.Regexp(t, `^413 .* 4 bytes\n$`, post(t, guarded, v, "12345", strings.NewReader("12345")))
	require.Regexp(t, `^401 no signature matches.*\n$`, post(t, guarded, v, "1", strings.NewReader("2")))
	require.Regexp(t, `^401 missing header X-Hub-Signature-256.*\n$`, post(t, guarded, vectors["stripe"], "1", strings.NewReader("1")))

	parsedFirst := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		guarded.ServeHTTP(w, r)
	})
	require.Regexp(t, `^400 .*read already.*\n$`, post(t, parsedFirst, v, "1", strings.NewReader("1")))
}

func TestMiddlewareAnswersOnlyAVerifiedChallenge(t *testing.T) {
	const body = `{"token":"x","challenge":"3eZbrw1a","type":"url_verification"}`
	v := vectors["slack"]
	guarded := v.verifier(t).Middleware(echo)
	require.Equal(t, "200 3eZbrw1a", post(t, guarded, v, body, strings.NewReader(body)))
	require.Regexp(t, "^401", post(t, guarded, v, "{}", strings.NewReader(body)))
	require.Equal(t, "200 handled  command=a", post(t, guarded, v, "command=a", strings.NewReader("command=a")))
}
