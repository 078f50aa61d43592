package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web"
	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestAdminListener(t *testing.T) {
	w := harness.New(t)
	off := w.Run("OUTBOX_ADMIN_ADDR=127.0.0.1:0", "OUTBOX_ADMIN_READ_TOKEN="+harness.ReadToken)
	require.NotContains(t, off.Log(), web.Listening)
	require.Contains(t, off.Log(), "set OUTBOX_ADMIN_TOKEN")
	off.Stop()

	file := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte(harness.AdminToken+"\r\n"), 0o600))
	link := w.Proxy()
	c := newAPIClient(t, w.RunAdmin("OUTBOX_ADMIN_TOKEN=", "OUTBOX_ADMIN_TOKEN_FILE="+file))
	require.True(t, apiResult[admin.Trial](c, "POST /endpoints/default/test", "").OK)
	require.Contains(t, requireProblem(t, c.do("POST /endpoints", `{"name": "a"}`), http.StatusConflict), "OUTBOX_ENCRYPTION_KEY")

	for variable, env := range map[string][]string{
		"OUTBOX_ADMIN_TOKEN: is too short":      {"OUTBOX_ADMIN_TOKEN=hunter2"},
		"OUTBOX_ADMIN_READ_TOKEN: is too short": {"OUTBOX_ADMIN_READ_TOKEN=hunter2"},
		"OUTBOX_ADMIN_TOKEN: must fit a header": {"OUTBOX_ADMIN_TOKEN=Bearer hunter2-0123456789abcdef"},
		"OUTBOX_ADMIN_READ_TOKEN: is the same":  {"OUTBOX_ADMIN_READ_TOKEN=" + harness.AdminToken},
		"is not an address to listen on":        {"OUTBOX_ADMIN_ADDR=http://localhost:9754"},
		"OUTBOX_ADMIN_ADDR: listen tcp":         {"OUTBOX_ADMIN_ADDR=" + strings.TrimPrefix(c.URL, "http://")},
	} {
		out := w.Command(append([]string{"OUTBOX_ADMIN_ADDR=127.0.0.1:0", "OUTBOX_ADMIN_TOKEN=" + harness.AdminToken}, env...), "run")
		require.Equal(t, 2, out.Status, out.Stderr)
		require.Contains(t, out.Stderr, variable)
		require.NotContains(t, out.Stderr, "hunter2")
		require.NotContains(t, out.Stderr, harness.AdminToken)
	}
	require.NotContains(t, w.Command([]string{"OUTBOX_ADMIN_TOKEN_FILE=" + file}, "config").Stdout, harness.AdminToken)

	// It stays up while Postgres is away, and says so.
	link.Point("")
	link.Cut()
	for _, request := range []string{"GET /status", "POST /endpoints/default/resume"} {
		reply := c.do(request, "")
		requireProblem(t, reply, http.StatusServiceUnavailable)
		require.NotEmpty(t, reply.Header.Get("Retry-After"))
	}
	link.Point(w.Server.Addr())
	harness.Eventually(t, "the API to reach Postgres", func() bool { return c.do("GET /status", "").Status == http.StatusOK })

	next := strings.TrimSpace(w.Must("keygen", "--admin-token"))
	require.NoError(t, os.WriteFile(file, []byte(next), 0o600))
	harness.Eventually(t, "the new token to work", func() bool { return c.as(next, "GET /status", "").Status == http.StatusOK })
	requireProblem(t, c.do("GET /status", ""), http.StatusUnauthorized)
	c.Stop()
	require.NotContains(t, c.Log(), next)
}
