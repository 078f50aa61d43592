package e2e

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/signer"
)

const otherEncryptionKey = "b3RoZXItZW5jcnlwdGlvbi1rZXktMDEyMzQ1Njc4OWE="

// signedRequests is a receiver that leaves verifying to the test.
type signedRequests struct {
	url     string
	arrived chan harness.Request
	w       *harness.World
}

func newSignedRequests(w *harness.World) *signedRequests {
	s := &signedRequests{arrived: make(chan harness.Request, 100), w: w}
	s.url = harness.Serve(w.T, func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		s.arrived <- harness.Request{Header: req.Header, Body: body}
	})
	return s
}

// next sends an event, and reports for each secret whether it verifies the request.
func (s *signedRequests) next(d signer.Dialect, secrets ...string) (verified []bool) {
	s.w.Exec(`INSERT INTO outbox.events (type, payload) VALUES ('test', '{}')`)
	s.w.Quiesce()
	require.Len(s.w.T, s.arrived, 1)
	req := <-s.arrived
	for _, secret := range secrets {
		verifier, err := signer.NewVerifier(d, secret)
		require.NoError(s.w.T, err)
		_, err = verifier.Verify(req.Header, req.Body)
		verified = append(verified, err == nil)
	}
	return verified
}

func TestRotationUnderLoadFailsNoDelivery(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	r := w.AddEndpoint("shop")
	w.Run()
	writer := startWriting(w, "")
	r.AwaitCount(3)
	saved := endpointsJSON[admin.Saved](w, "rotate", "shop")
	require.WithinDuration(t, time.Now().Add(24*time.Hour), saved.PreviousUntil, harness.Patience)
	requireRefusal(w, 1, "would cut off a receiver", "rotate", "shop")
	w.Must("endpoints", "update", "shop", "--timeout", "20s")
	require.Equal(t, saved.PreviousUntil, *shownEndpoint(w, "shop").PreviousUntil)
	all := writer.stop()

	// The receiver has verified each with the old secret.
	requireGot(w, r, all...)
	last := r.Requests(all[len(all)-1])[0]
	verifier, err := signer.NewVerifier(signer.Standard, saved.Secret)
	require.NoError(t, err)
	_, err = verifier.Verify(last.Header, last.Body)
	require.NoError(t, err)
}

func TestRotationsEnd(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	s := newSignedRequests(w)
	secrets := []string{endpointsJSON[admin.Saved](w, "add", "shop", "--all-tenants", "--url", s.url).Secret}
	rotate := func(flags ...string) admin.Saved {
		saved := endpointsJSON[admin.Saved](w, append([]string{"rotate", "shop"}, flags...)...)
		secrets = append(secrets, saved.Secret)
		return saved
	}
	w.Run()
	rotate()
	require.Equal(t, []bool{true, true}, s.next(signer.Standard, secrets...))
	rotate("--force")
	require.Equal(t, []bool{false, true, true}, s.next(signer.Standard, secrets...))
	rotate("--grace", "0")
	require.Equal(t, []bool{false, false, false, true}, s.next(signer.Standard, secrets...))
	w.Until(`now() > $1`, rotate("--grace", "300ms").PreviousUntil)
	require.Equal(t, []bool{false, true}, s.next(signer.Standard, secrets[3:]...))
	require.Empty(t, shownEndpoint(w, "shop").Settings["previous_secret"])
	rotate()
	w.Must("endpoints", "update", "shop", "--previous-secret", "")
	require.Equal(t, []bool{false, true}, s.next(signer.Standard, secrets[4:]...))
	requireRefusal(w, 2, "not a new secret", "rotate", "shop", "--secret", secrets[5])
}

func TestRotationOfADialectWithOneSignatureSwitchesAtItsEnd(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	s := newSignedRequests(w)
	old := endpointsJSON[admin.Saved](w, "add", "shop", "--all-tenants", "--url", s.url, "--dialect", "GitHub").Secret
	w.Run()
	saved := endpointsJSON[admin.Saved](w, "rotate", "shop")
	require.Contains(t, saved.Warnings[0], "room for one signature")
	require.Equal(t, []bool{true, false}, s.next(signer.GitHub, old, saved.Secret))
	w.Must("endpoints", "update", "shop", "--previous-secret", "")
	require.Equal(t, []bool{false, true}, s.next(signer.GitHub, old, saved.Secret))
}

func TestRotationOfAKeyPairMakesAKeyPair(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	s := newSignedRequests(w)
	private, public, err := signer.GenerateKeyPair(signer.Standard)
	require.NoError(t, err)
	w.Must("endpoints", "add", "shop", "--all-tenants", "--url", s.url, "--secret", private, "--options", "ed25519=v1a")
	w.Run()
	saved := endpointsJSON[admin.Saved](w, "rotate", "shop")
	require.Empty(t, saved.Secret)
	require.Equal(t, []bool{true, true}, s.next(signer.Standard, public, saved.PublicKey))
}

func TestEncryptionKeyCanBeRotated(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	old := w.AddEndpoint("old")
	w.Set("OUTBOX_ENCRYPTION_KEY=" + otherEncryptionKey)
	requireRefusal(w, 2, "can't open endpoint old", "add", "new", "--all-tenants", "--url", nowhere)
	require.Contains(t, consult(w).one(t, "fail encryption key"), "can't open endpoint old")

	w.Set("OUTBOX_ENCRYPTION_KEY=" + otherEncryptionKey + "," + harness.EncryptionKey)
	added := w.AddEndpoint("new")
	require.Contains(t, consult(w).one(t, "warn encryption key"), "than the first: 1;")
	w.Insert("", "with-both")
	w.Must("run", "--drain")
	consult(w).one(t, "ok encryption key")

	w.Run("OUTBOX_ENCRYPTION_KEY=" + otherEncryptionKey)
	w.Insert("", "with-the-new")
	requireGot(w, old, "with-both", "with-the-new")
	requireGot(w, added, "with-both", "with-the-new")
}

func TestRelayWithoutTheKeyCollectsAndSaysWhy(t *testing.T) {
	w := harness.New(t)
	w.AllowStored()
	r := w.AddEndpoint("shop", "--tenant", "acme")
	for i, key := range []string{"", otherEncryptionKey} {
		env, problem := "OUTBOX_ENCRYPTION_KEY="+key, []string{"OUTBOX_ENCRYPTION_KEY is not set", "no key in OUTBOX_ENCRYPTION_KEY"}[i]
		relay := w.Run(env)
		relay.AwaitLog(problem)
		w.InsertFor("acme", "test", fmt.Sprint("own", i))
		w.InsertFor("globex", "test", fmt.Sprint("foreign", i))
		w.Receiver.AwaitCount(2 * (i + 1))
		w.Settle()
		w.Until(`SELECT starts_with(problem, $1) FROM outbox.endpoints WHERE name = 'shop'`, problem)
		require.Regexp(t, `\nProblem +shop: `+problem, w.Must("status"))
		require.Regexp(t, `\nshop +acme +active \(problem\)`, w.Must("endpoints", "list", "--problems"))
		require.EqualValues(t, i+1, shownEndpoint(w, "shop").Pending)
		consult(w, env).one(t, "fail encryption key")
		relay.Stop()
	}
	w.Run()
	requireGot(w, r, "own0", "own1")
	w.Until(`SELECT problem = '' FROM outbox.endpoints WHERE name = 'shop'`)
}

func TestNoSecretIsInADumpLogErrorOrListing(t *testing.T) {
	w := harness.New(t)
	w.OnlyStored()
	echo := harness.Serve(t, func(w http.ResponseWriter, req *http.Request) {
		dump, _ := httputil.DumpRequest(req, false)
		http.Error(w, string(dump), http.StatusBadRequest)
	})
	hangUp := harness.Serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	secretURL := func(base string) string {
		return strings.Replace(base, "://", "://user:MARKpassword@", 1) + "/services/MARKpath0123456789?token=MARKquery"
	}
	var seen strings.Builder
	run := func(input string, status int, args ...string) {
		t.Helper()
		for _, format := range [][]string{nil, {"--json"}} {
			out := w.Pipe(input, append(args, format...)...)
			require.Equal(t, status, out.Status, out.Stderr)
			seen.WriteString(out.Stdout + out.Stderr)
		}
	}
	line := `{"name": %q, "all_tenants": true, "url": %q, "dialect": "gitlab-token", "secret": "MARKsecret-0123456789",
		"previous_secret": "MARKprevious-0123456789", "headers": {"X-Key": "MARKheader"}, "retry": "none"}`
	line = strings.ReplaceAll(line, "\n", "") + "\n"
	run(fmt.Sprintf(line+line, "echo", secretURL(echo), "hangup", secretURL(hangUp)), 0, "endpoints", "import")
	relay := w.Run("OUTBOX_LOG_LEVEL=debug")
	w.Insert("", "event")
	w.Until(`SELECT dead = 2 FROM outbox.status`)

	for _, name := range []string{"echo", "hangup"} {
		run("", 1, "endpoints", "test", name)
		run("", 0, "endpoints", "show", name)
		run("", 0, "endpoints", "pause", name)
	}
	run("", 0, "endpoints", "list")
	run("", 0, "status")
	run("", 0, "doctor")
	run("", 2, "endpoints", "update", "echo", "--url", "ftp://MARK", "--headers", "MARK", "--dialect", "standard")
	run("", 2, "endpoints", "update", "echo", "--secret-file", "MARK")
	run("", 2, "endpoints", "update", "echo", "--headers", "Authorization:", "MARK")
	run("", 2, "endpoints", "update", "echo", "--secret", "-MARK")
	run("", 2, "endpoints", "add", secretURL(echo))
	run("", 2, "endpoints", "rotate", "echo", "MARK")
	run(`{"secret": "MARK"`+"\n"+`{"Bearer MARK": 1, "url": ["MARK"], "headers": {"a": ["MARK"]}, "paused": "MARK"}`, 2, "endpoints", "import")
	relay.Stop()

	dump, err := w.Server.Command(t.Context(), "pg_dump", w.Database).Output()
	require.NoError(t, err)
	require.Contains(t, string(dump), "X-Key: ***")
	for _, text := range []string{string(dump), relay.Log(), seen.String()} {
		for _, spelling := range []string{"MARK", hex.EncodeToString([]byte("MARK")), base64.StdEncoding.EncodeToString([]byte("user:MARK")), harness.EncryptionKey} {
			for line := range strings.Lines(text) {
				require.NotContains(t, line, spelling)
			}
		}
	}
}
