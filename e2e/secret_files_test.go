package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/internal/testcert"
	"github.com/outbox-relay/outbox-relay/signer"
)

const (
	reloaded     = "secret files reloaded"
	refusedFiles = "the last good settings stay in force"
	nextSecret   = "whsec_bmV4dC1zaWduaW5nLWtleS0wMTIzNDU2Nzg5YWJjZGU="
)

// secretVolume is a Secret as the kubelet mounts it: each file is a link into a directory that one rename replaces.
type secretVolume struct {
	t      *testing.T
	dir    string
	values map[string]string
	env    []string
}

// mountSecrets takes NAME=value pairs, without the OUTBOX_.
func mountSecrets(t *testing.T, pairs ...string) *secretVolume {
	v := &secretVolume{t: t, dir: t.TempDir(), values: map[string]string{}}
	v.update(pairs...)
	for name := range v.values {
		require.NoError(t, os.Symlink("..data/"+name, filepath.Join(v.dir, name)))
		v.env = append(v.env, "OUTBOX_"+name+"=", "OUTBOX_"+name+"_FILE="+filepath.Join(v.dir, name))
	}
	return v
}

func (v *secretVolume) update(pairs ...string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		v.values[name] = value
	}
	data := v.t.TempDir()
	for name, value := range v.values {
		require.NoError(v.t, os.WriteFile(filepath.Join(data, name), []byte(value+"\n"), 0o600))
	}
	require.NoError(v.t, os.Symlink(data, filepath.Join(v.dir, "..next")))
	require.NoError(v.t, os.Rename(filepath.Join(v.dir, "..next"), filepath.Join(v.dir, "..data")))
}

func leaderEpoch(w *harness.World) int64 {
	return harness.Value[int64](w, `SELECT epoch FROM outbox.checkpoint`)
}

func TestEndpointFilesRotateBehindAHungRequestAndTheLeadStays(t *testing.T) {
	w := harness.New(t)
	files := []string{"ENDPOINT_URL=" + w.Receiver.URL, "ENDPOINT_SECRET=" + nextSecret, "ENDPOINT_PREVIOUS_SECRET=" + harness.Secret, "ENDPOINT_HEADERS=X-Key: old"}
	leaderFiles, standbyFiles := mountSecrets(t, files...), mountSecrets(t, files...)
	w.Set("OUTBOX_ENDPOINT_TIMEOUT=5m")
	leader := w.Run(leaderFiles.env...)
	standby := w.Start(standbyFiles.env...)
	standby.AwaitLog("standing by")
	epoch, release := leaderEpoch(w), w.Receiver.Hold("hung")
	w.Insert("", "hung")
	w.Receiver.AwaitArrival("hung", 1)
	writer := startWriting(w, "")

	standbyFiles.update("ENDPOINT_HEADERS=X-Key: new")
	leaderFiles.update("ENDPOINT_HEADERS=X-Key: new", "ENDPOINT_SECRET=")
	standby.AwaitLog(reloaded)
	leader.AwaitLog("OUTBOX_ENDPOINT_SECRET_FILE: the file is empty")
	lastKey := func() string {
		all := w.Receiver.Requests()
		return all[len(all)-1].Header.Get("X-Key")
	}
	require.Equal(t, "old", lastKey())
	leaderFiles.update("ENDPOINT_SECRET=" + nextSecret)
	harness.Eventually(t, "the new header", func() bool { return lastKey() == "new" })
	release()
	requireEachOnce(w, append(writer.stop(), "hung")...)

	moved, revision := newSignedRequests(w), harness.Value[int64](w, `SELECT revision FROM outbox.endpoints`)
	leaderFiles.update("ENDPOINT_URL="+moved.url, "ENDPOINT_PREVIOUS_SECRET="+nextSecret)
	w.Until(`SELECT url = $1 AND revision > $2 FROM outbox.endpoints`, moved.url, revision)
	require.Equal(t, []bool{true, false}, moved.next(signer.Standard, nextSecret, harness.Secret))

	// The leader now has this one's settings, so there is nothing to take over for.
	w.Start(leaderFiles.env...).AwaitLog("standing by")
	require.Equal(t, epoch, leaderEpoch(w))
	require.Equal(t, 1, strings.Count(leader.Log(), refusedFiles))
	require.NotContains(t, standby.Log(), "make way")
}

func TestKeysAndCertificatesRotate(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	server, old, next := testcert.New(t, "server"), testcert.New(t, "old"), testcert.New(t, "next")
	forward := forwardTo(t, w.Receiver)
	secure := server.Serve(t, func(rw http.ResponseWriter, req *http.Request) {
		req.Header.Set("X-Client", req.TLS.PeerCertificates[0].Subject.CommonName)
		forward(rw, req)
	}, old, next)
	add := func(key, name, tenant string) {
		out := w.Command([]string{"OUTBOX_ENCRYPTION_KEY=" + key}, "endpoints", "add", name, "--tenant", tenant, "--url", secure.URL, "--secret", harness.Secret)
		require.Zero(t, out.Status, out.Stderr)
	}
	add(harness.EncryptionKey, "open", "a")
	add(otherEncryptionKey+","+harness.EncryptionKey, "shut", "b")
	files := mountSecrets(t, "ENCRYPTION_KEY="+harness.EncryptionKey, "CA="+server.Cert, "CLIENT_CERT="+old.Cert, "CLIENT_KEY="+old.Key)
	relay := w.Run(files.env...)
	w.InsertFor("a", "test", "before")
	w.InsertFor("b", "test", "collected")
	require.Equal(t, "old", w.Receiver.AwaitArrival("before", 1).Header.Get("X-Client"))

	files.update("ENCRYPTION_KEY=" + otherEncryptionKey)
	relay.AwaitLog("endpoint open: no key")
	files.update("CLIENT_CERT="+next.Cert, "CLIENT_KEY="+next.Key)
	relay.AwaitLog(reloaded)
	files.update("ENCRYPTION_KEY=" + otherEncryptionKey + "," + harness.EncryptionKey)
	require.Equal(t, "next", w.Receiver.AwaitArrival("collected", 1).Header.Get("X-Client"))

	// That this is accepted shows that the leader has resealed.
	files.update("ENCRYPTION_KEY="+otherEncryptionKey, "CA="+old.Cert)
	relay.AwaitLogs(reloaded, 4)
	harness.Eventually(t, "the new authority to be the only one", func() bool {
		w.Exec(`INSERT INTO outbox.events (type, tenant, payload) VALUES ('test', 'a', '{}')`)
		return strings.Contains(relay.Log(), "failed to verify certificate")
	})
}
