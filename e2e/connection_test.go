//go:build slow

package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

func TestHalfOpenConnectionsAreReplaced(t *testing.T) {
	t.Parallel()
	t.Run("all", func(t *testing.T) {
		// The server's end of a commit that was cut off would hold up every heal in the cluster.
		w := harness.NewAlone(t, nil)
		network := w.Proxy()
		r := w.Run()
		network.Silence()
		w.Insert("k", "a")
		requireEachOnce(w, "a")
		require.Contains(t, r.Log(), "network")
		awaitNoComplaint(w)
	})
	t.Run("the stream alone", func(t *testing.T) {
		w := harness.New(t)
		network := w.Proxy()
		r := w.Run("OUTBOX_DATABASE_URL="+w.Server.URL(w.Database), "OUTBOX_REPLICATION_URL="+w.URLAt(network.Addr()))
		network.Silence()
		w.Insert("k", "a")
		requireEachOnce(w, "a")
		require.Contains(t, r.Log(), `"waiting"`)
		awaitNoComplaint(w)
	})
	t.Run("a scan alone", func(t *testing.T) {
		const events = 12 // more than the relay holds in memory, so the scan waits for a commit
		w := harness.New(t)
		network := w.Proxy()
		w.Migrate()
		w.Exec(`INSERT INTO outbox.events (type, payload) SELECT 'test', json_build_array(repeat('x', 1000000)) FROM generate_series(1, $1::int)`, events)
		unlock := lockLedger(w)
		r := w.Start()
		w.Until(ledgerIsAwaited)
		network.SilenceFrom(harness.Value[int](w,
			`SELECT client_port FROM pg_stat_activity WHERE datname = current_database() AND query ~ '^\s*SELECT found'`))
		unlock()

		r.AwaitLog("scan the table: the connection has been silent")
		w.Insert("k", "after")
		w.Receiver.AwaitCount(events + 1)
		awaitNoComplaint(w)
	})
}

// serveTLS gives the server a certificate for 127.0.0.1, and returns the file that vouches for it.
func serveTLS(w *harness.World) (rootFile string) {
	borrowed := httptest.NewTLSServer(nil)
	borrowed.Close()
	key, err := x509.MarshalPKCS8PrivateKey(borrowed.TLS.Certificates[0].PrivateKey)
	require.NoError(w.T, err)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: borrowed.Certificate().Raw})
	require.NoError(w.T, w.Server.WriteFile("server.crt", certificate))
	require.NoError(w.T, w.Server.WriteFile("server.key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	alterSystem(w, "ssl", "on")
	rootFile = filepath.Join(w.T.TempDir(), "root.crt")
	require.NoError(w.T, os.WriteFile(rootFile, certificate, 0o600))
	return rootFile
}

func TestEveryConnectionUsesTLS(t *testing.T) {
	w := harness.NewAlone(t, nil)
	rootFile := serveTLS(w)
	url := strings.Replace(w.Server.URL(w.Database), "sslmode=disable", "sslmode=verify-full", 1)
	distrustful := w.Start("OUTBOX_DATABASE_URL=" + url)
	distrustful.AwaitLog("failed to verify certificate")
	require.Contains(t, distrustful.Log(), "check that sslrootcert")
	distrustful.Stop()

	w.Set("OUTBOX_DATABASE_URL=" + url + "&sslrootcert=" + rootFile)
	w.Migrate()
	w.Insert("k", "scanned")
	leader := w.Run()
	standingBy(w)
	w.Exec(`INSERT INTO outbox.events (id, type, payload) VALUES ('large', 'test', json_build_array(repeat('x', 1000000)))`)
	w.Quiesce()
	require.True(t, harness.Value[bool](w, `SELECT bool_and(ssl) AND bool_or(backend_type = 'walsender')
		FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name LIKE 'outbox-relay%'`))
	leader.Stop()
	w.Insert("k", "handed-over")
	requireEachOnce(w, "scanned", "large", "handed-over")
}
