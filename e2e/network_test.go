package e2e

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/testcert"
)

// forwardTo passes every request on to the receiver, whatever host it names.
func forwardTo(t *testing.T, r *harness.Receiver) http.HandlerFunc {
	target, err := url.Parse(r.URL)
	require.NoError(t, err)
	return httputil.NewSingleHostReverseProxy(target).ServeHTTP
}

func TestStoredEndpointOnLoopbackWaitsUntilItIsAllowed(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	relay := w.Run("OUTBOX_ALLOW_NETWORKS=")
	stored := w.AddEndpoint("inside", "--retry", strings.Repeat("500ms,", 500))
	w.Insert("", "a")
	w.Receiver.Await("a")
	w.Until(`SELECT bool_or(error LIKE '127.0.0.1 is not a public address%OUTBOX_ALLOW_NETWORKS') FROM outbox.attempts WHERE endpoint = 'inside'`)
	relay.Stop()
	require.Empty(t, stored.Requests())

	w.Run()
	stored.Await("a")
}

func TestRequestsGoThroughTheProxy(t *testing.T) {
	w := harness.New(t)
	forward := forwardTo(t, w.Receiver)
	proxy := harness.Serve(t, func(rw http.ResponseWriter, r *http.Request) {
		if r.URL.Host != "receiver.invalid" || r.Header.Get("Proxy-Authorization") != "Basic YW5uOmh1bnRlcjI=" {
			t.Errorf("the proxy was asked for %s, with %v", r.URL, r.Header)
		}
		forward(rw, r)
	})
	w.Set("OUTBOX_ENDPOINT_URL=http://receiver.invalid/", "http_proxy=", "no_proxy=", "NO_PROXY=",
		"HTTP_PROXY="+strings.Replace(proxy, "://", "://ann:hunter2@", 1))
	relay := w.Run()
	w.Insert("", "a")
	w.Receiver.Await("a")
	require.NotContains(t, relay.Log()+w.Must("config"), "hunter2")
}

func TestClientCertificatesOfTheRelayAndOfAStoredEndpoint(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "pem")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	ours, theirs, relay, client := testcert.New(t, "ours"), testcert.New(t, "theirs"), testcert.New(t, "relay"), testcert.New(t, "client")
	w.Run("OUTBOX_ENDPOINT_URL="+ours.Serve(t, forwardTo(t, w.Receiver), relay).URL,
		"OUTBOX_CA_FILE="+file(ours.Cert), "OUTBOX_CLIENT_CERT_FILE="+file(relay.Cert), "OUTBOX_CLIENT_KEY_FILE="+file(relay.Key))
	stored := harness.NewReceiver(t)
	w.Must("endpoints", "add", "bank", "--all-tenants", "--secret", harness.Secret, "--url", theirs.Serve(t, forwardTo(t, stored), client).URL,
		"--ca-file", file(theirs.Cert), "--client-cert-file", file(client.Cert), "--client-key-file", file(client.Key))
	w.Insert("", "a")
	w.Receiver.Await("a")
	stored.Await("a")
	require.NotContains(t, harness.Value[string](w, `SELECT e::text FROM outbox.endpoints e WHERE name = 'bank'`), strings.Split(client.Key, "\n")[2])
}

func TestOldEncryptionKeyCanGoOnceALeaderHasHadBoth(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	w.Migrate()
	stored := w.AddEndpoint("shop")
	key := "OUTBOX_ENCRYPTION_KEY=" + strings.TrimSpace(w.Must("keygen", "--encryption-key"))

	relay := w.Run(key)
	relay.AwaitLog("add the key that sealed them")
	w.Insert("", "a")
	w.Settle()
	relay.Stop()
	require.Empty(t, stored.Requests())

	relay = w.Run(key + "," + harness.EncryptionKey)
	stored.Await("a")
	relay.Stop()

	w.Run(key)
	w.Insert("", "b")
	stored.Await("b")
}
