package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/signer"
)

// dialectReceiver answers 401 to what its secrets of the moment don't verify.
type dialectReceiver struct {
	w        *harness.World
	dialect  signer.Dialect
	verifier atomic.Pointer[signer.Verifier]
	verified chan harness.Request
}

// newDialectReceiver becomes the world's endpoint. answer may be nil, for 200.
func newDialectReceiver(w *harness.World, d signer.Dialect, answer http.HandlerFunc) *dialectReceiver {
	r := &dialectReceiver{w: w, dialect: d, verified: make(chan harness.Request, 100)}
	record := http.HandlerFunc(func(rw http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.verified <- harness.Request{ID: signer.DeliveryID(req.Context()), Header: req.Header, Body: body}
		if answer != nil {
			answer(rw, req)
		}
	})
	url := harness.Serve(w.T, func(rw http.ResponseWriter, req *http.Request) {
		r.verifier.Load().Middleware(record).ServeHTTP(rw, req)
	})
	w.Set("OUTBOX_ENDPOINT_URL="+url, "OUTBOX_ENDPOINT_DIALECT="+string(d))
	return r
}

func (r *dialectReceiver) accept(secrets ...string) {
	verifier, err := signer.NewVerifier(r.dialect, secrets...)
	require.NoError(r.w.T, err)
	r.verifier.Store(verifier)
}

func (r *dialectReceiver) next() (req harness.Request) {
	r.w.T.Helper()
	select {
	case req = <-r.verified:
	case <-harness.Context(r.w.T).Done():
		r.w.T.Fatal("no verified request came")
	}
	return req
}

func TestSlackRetryKeepsItsBodyAndItsReasonOverARestart(t *testing.T) {
	w := harness.New(t)
	r := newDialectReceiver(w, signer.Slack, func(rw http.ResponseWriter, req *http.Request) {
		if req.Header.Get("X-Slack-Retry-Num") == "" {
			rw.WriteHeader(http.StatusFound)
			return
		}
		rw.Header().Set("x-slack-no-retry", "1")
		rw.WriteHeader(http.StatusBadRequest)
	})
	r.accept(harness.Secret)
	w.Set("OUTBOX_ENDPOINT_RETRY=1h,1h", "OUTBOX_ENDPOINT_OPTIONS=team_id=T42")
	relay := w.Run()
	w.Insert("", "a")
	first := r.next()
	require.Contains(t, string(first.Body), `"team_id":"T42"`)
	relay.Stop()

	w.Exec(`UPDATE outbox.deliveries SET next_attempt_at = now()`)
	w.Run()
	second := r.next()
	require.Equal(t, string(first.Body), string(second.Body))
	require.Equal(t, "a 1 too_many_redirects",
		fmt.Sprint(second.ID, " ", second.Header.Get("X-Slack-Retry-Num"), " ", second.Header.Get("X-Slack-Retry-Reason")))
	w.Until(`SELECT state = 'dead' AND attempts = 2 AND last_error LIKE '%asked for no retry' FROM outbox.deliveries`)
}

func TestKeygenMakesAKeyPairThatSigns(t *testing.T) {
	w := harness.New(t)
	out := w.Command(nil, "keygen", "--ed25519")
	require.Zero(t, out.Status)
	r := newDialectReceiver(w, signer.Standard, nil)
	r.accept(strings.TrimPrefix(out.Stderr, "public key, for the receiver:"))
	w.Run("OUTBOX_ENDPOINT_SECRET=" + out.Stdout)
	w.Insert("", "a")
	require.Regexp(t, `^v2a,\S+$`, r.next().Header.Get("Webhook-Signature"))

	var pair map[string]string
	require.NoError(t, json.Unmarshal([]byte(w.Must("keygen", "--ed25519", "--dialect", "svix", "--json")), &pair))
	require.Regexp(t, `^svix whsk_\S{44} whpk_\S{44}$`, pair["dialect"]+" "+pair["secret"]+" "+pair["public_key"])

	key, err := base64.StdEncoding.DecodeString(w.Must("keygen", "--encryption-key"))
	require.NoError(t, err)
	require.Len(t, key, 32)

	for _, flags := range []string{"--dialect=stripe --ed25519", "--dialect=paypal", "--encryption-key --ed25519"} {
		out := w.Command(nil, strings.Fields("keygen "+flags)...)
		require.Equal(t, 2, out.Status, flags)
		require.Empty(t, out.Stdout)
	}
}

func TestSecretOfAnotherDialectStopsTheRelayAtStart(t *testing.T) {
	w := harness.New(t)
	secret := w.Must("keygen", "--dialect", "github")
	out := w.Command([]string{"OUTBOX_ENDPOINT_DIALECT=gitlab", "OUTBOX_ENDPOINT_SECRET=" + secret}, "run")
	require.Equal(t, 2, out.Status)
	require.Regexp(t, "OUTBOX_ENDPOINT_SECRET: .*exactly 32 bytes.*`outbox-relay keygen --dialect gitlab`", out.Stderr)
	require.NotContains(t, out.Stderr, secret[:16])
}
