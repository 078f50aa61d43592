package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/signer"
)

// listener is a running `outbox-relay listen`.
type listener struct {
	*harness.Relay
	t   *testing.T
	url string
}

// heard is a line of its JSON output.
type heard struct {
	Verified, Challenge bool
	Dialect, ID, Type   string
	Body, Error         string
	Status, Arrival     int
	Headers             map[string]string
	Causes              []struct{ Kind, Detail string }
}

// withoutDatabase makes the test parallel, and gives it a world that has the binary alone.
func withoutDatabase(t *testing.T) *harness.World {
	t.Parallel()
	return &harness.World{T: t, Binary: harness.Binary()}
}

var listeningOn = regexp.MustCompile(`Listening on (http://127\.0\.0\.1:\d+) `)

func startListener(w *harness.World, args ...string) *listener {
	w.T.Helper()
	process := w.Spawn(nil, append([]string{"listen", "--addr", "0"}, args...)...)
	process.AwaitLog("\n")
	found := listeningOn.FindStringSubmatch(process.Log())
	require.NotNil(w.T, found, process.Log())
	return &listener{process, w.T, found[1]}
}

// await returns the first n records.
func (l *listener) await(n int) []heard {
	l.t.Helper()
	l.AwaitLogs("}\n", n)
	records := make([]heard, n)
	for i, line := range strings.Split(l.Log(), "\n")[1 : n+1] {
		require.NoError(l.t, json.Unmarshal([]byte(line), &records[i]), line)
	}
	return records
}

// request signs the body as it is.
func (l *listener) request(d signer.Dialect, secret string, m signer.Message, body string) *http.Request {
	s, err := signer.Config{Dialect: d, Secrets: []string{secret}, Raw: true}.NewSigner()
	require.NoError(l.t, err)
	req, err := s.NewRequest(harness.Context(l.t), l.url+"/hooks?token=MARK", m, []byte(body))
	require.NoError(l.t, err)
	return req
}

func (l *listener) do(req *http.Request) (status int, body string) {
	l.t.Helper()
	resp, err := http.DefaultClient.Do(req)
	require.NoError(l.t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(l.t, err)
	return resp.StatusCode, string(text)
}
