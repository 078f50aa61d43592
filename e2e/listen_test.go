package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/signer"
)

func TestListenVerifiesTheRelayWithTheRelaysOwnVariables(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	for _, d := range signer.Dialects() {
		w.Set("OUTBOX_ENDPOINT_DIALECT=" + string(d))
		l := startListener(w, "--json")
		w.Insert("", string(d))
		w.Set("OUTBOX_ENDPOINT_URL=" + l.url)
		w.Must("run", "--drain")
		got := l.await(1)[0]
		require.True(t, got.Verified, got.Error)
		require.Equal(t, []string{string(d), string(d)}, []string{got.Dialect, got.ID})
		if d != signer.Svix { // which sends no type
			require.Equal(t, "test", got.Type)
		}
		l.Stop()
		require.NotContains(t, l.Log(), harness.Secret)
	}
}

func TestListenAnswersEachIDWithTheStatusesInTurn(t *testing.T) {
	w := harness.New(t)
	l := startListener(w, "--dialect", "Slack", "--status", "500, 429,204")
	w.Run("OUTBOX_ENDPOINT_URL="+l.url, "OUTBOX_ENDPOINT_DIALECT=slack", "OUTBOX_ENDPOINT_RETRY=1ms,1ms")
	w.Insert("", "a", "b")
	w.Quiesce()
	require.Equal(t, []int{500, 429, 204, 500, 429, 204}, harness.Values[int](w, `SELECT status_code FROM outbox.attempts ORDER BY event_id, attempt`))
	l.AwaitLog("  verified  204  POST /  test  a  arrival 3\n")
}

func TestListenPrintsAtOnceButAnswersLateAndStopsMeanwhile(t *testing.T) {
	w := withoutDatabase(t)
	l := startListener(w, "--secret", harness.Secret, "--delay", "1h", "--json")
	req, failed := l.request(signer.Standard, harness.Secret, signer.Message{ID: "a"}, `{}`), make(chan error, 1)
	go func() {
		_, err := http.DefaultClient.Do(req)
		failed <- err
	}()
	require.True(t, l.await(1)[0].Verified)
	l.Stop()
	require.Error(t, <-failed, "a request that was cut short must not be accepted")

	l = startListener(w, "--secret", harness.Secret, "--delay", "50ms", "--status", "503", "--reply-header", "retry-after: 7")
	start := time.Now()
	resp, err := http.DefaultClient.Do(l.request(signer.Standard, harness.Secret, signer.Message{ID: "a"}, `{}`))
	require.NoError(t, err)
	defer resp.Body.Close()
	require.GreaterOrEqual(t, time.Since(start), 50*time.Millisecond)
	require.Equal(t, "503 Service Unavailable, 7", resp.Status+", "+resp.Header.Get("Retry-After"))
}

func TestListenPrintsTheCauseOfARefusalAndDoesNotSendIt(t *testing.T) {
	l := startListener(withoutDatabase(t), "--secret", harness.Secret, "--json")
	m := signer.Message{ID: "a", Type: "t"}
	compacted := l.request(signer.Standard, harness.Secret, m, `{"a": 1}`)
	compacted.Body, compacted.ContentLength = io.NopCloser(strings.NewReader(`{"a":1}`)), -1
	for i, test := range []struct {
		req  *http.Request
		kind string
	}{
		{compacted, "body"},
		{l.request(signer.Standard, harness.Secret, signer.Message{ID: "a", Time: time.Now().Add(-time.Hour)}, `{}`), "clock"},
		{l.request(signer.Stripe, harness.Secret, m, `{}`), "dialect"},
		{l.request(signer.GitHub, "another secret", m, `{}`), "unknown"},
	} {
		status, reply := l.do(test.req)
		got := l.await(i + 1)[i]
		require.Equal(t, http.StatusUnauthorized, status)
		require.False(t, got.Verified)
		require.Equal(t, test.kind, got.Causes[len(got.Causes)-1].Kind)
		require.Equal(t, got.Error, reply)
	}
}

func TestListenAnswersSlacksChallengeOnlyIfItIsSigned(t *testing.T) {
	l := startListener(withoutDatabase(t), "--dialect=slack", "--secret=hush", "--status=500", "--delay=1h")
	const body = `{"token":"x","challenge":"3eZbrw1a","type":"url_verification"}`
	for secret, want := range map[string]int{"hush": http.StatusOK, "wrong": http.StatusUnauthorized} {
		req := l.request(signer.Slack, secret, signer.Message{ID: "a"}, body)
		req.Header.Del("Webhook-Id") // Slack sends none
		status, reply := l.do(req)
		require.Equal(t, want, status)
		require.Equal(t, want == http.StatusOK, reply == "3eZbrw1a")
	}
}

func TestListenTakesFlagsBeforeVariablesAndTheirFiles(t *testing.T) {
	w := withoutDatabase(t)
	file := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(file, []byte("new\r\n"), 0o600))
	w.Set("OUTBOX_ENDPOINT_DIALECT=GitHub", "OUTBOX_ENDPOINT_SECRET_FILE="+file, "OUTBOX_ENDPOINT_PREVIOUS_SECRET=old",
		"OUTBOX_ENDPOINT_OPTIONS=sha1=true", "OUTBOX_DATABASE_URL_FILE="+file+".absent", "OUTBOX_ENDPOINT_TIMEOUT=wrong")
	accepted := func(l *listener, d signer.Dialect) (secrets []string) {
		for _, secret := range []string{"new", "old", "a,b", "c"} {
			if status, _ := l.do(l.request(d, secret, signer.Message{ID: "a"}, `{}`)); status == http.StatusOK {
				secrets = append(secrets, secret)
			}
		}
		return secrets
	}
	require.Equal(t, []string{"new", "old"}, accepted(startListener(w), signer.GitHub))
	require.Equal(t, []string{"a,b", "c"}, accepted(startListener(w, "--secret=a,b", "--secret=c", "--dialect=shopify", "--options="), signer.Shopify))
}

func TestListenShowsNoCredentialAndSteersNoTerminal(t *testing.T) {
	w := withoutDatabase(t)
	for _, format := range []string{"--verbose", "--json"} {
		l := startListener(w, "--dialect=gitlab-token", "--secret=MARK1", format)
		for _, secret := range []string{"MARK1", "MARK2"} {
			req := l.request(signer.GitLabToken, secret, signer.Message{ID: "a\u009b", Type: "\u202e"}, "\x1b[2J\rKöln")
			req.SetBasicAuth("MARK", "")
			req.Header.Set("X-Copy", "Key MARK1")
			l.do(req)
		}
		l.Stop()
		require.Equal(t, 2, strings.Count(l.Log(), "Köln"))
		require.NotRegexp(t, "MARK|Basic|[\x1b\r\u009b\u202e]", l.Log())
	}
}

func TestListenRefusesABodyOverTheLimit(t *testing.T) {
	l := startListener(withoutDatabase(t), "--secret", harness.Secret, "--json")
	status, _ := l.do(l.request(signer.Standard, harness.Secret, signer.Message{ID: "a"}, strings.Repeat(" ", signer.DefaultMaxBody+1)))
	require.Equal(t, http.StatusRequestEntityTooLarge, status)
	require.Equal(t, "body too large: the limit is 26 MiB", l.await(1)[0].Error)
}

func TestListenNamesEachWrongSetting(t *testing.T) {
	w := withoutDatabase(t)
	for _, test := range []struct{ env, args, want string }{
		{"", "", "no secret to verify with"},
		{"", "--secret= --dialect=slack", "--secret: "},
		{"OUTBOX_ENDPOINT_SECRET=MARK", "", `OUTBOX_ENDPOINT_SECRET: .* suits \["github"`},
		{"OUTBOX_ENDPOINT_SECRET_FILE=MARK", "", "OUTBOX_ENDPOINT_SECRET_FILE: can't read"},
		{"OUTBOX_ENDPOINT_DIALECT=strip", "--secret=MARK", "OUTBOX_ENDPOINT_DIALECT: .* not a dialect"},
		{"", "--addr=localhost --secret=MARK --options=a=b --status=100 --delay=5 --reply-header=x",
			"--addr: .*\n--secret: .*\n--options: .*\n--status: .*\n--delay: .*\n--reply-header: "},
	} {
		out := w.Command(strings.Fields(test.env), strings.Fields("listen "+test.args)...)
		require.Equal(t, 2, out.Status)
		require.Regexp(t, test.want, out.Stderr)
		require.NotContains(t, out.Stderr, "MARK")
	}

	w.Set("OUTBOX_ENDPOINT_SECRET=" + harness.Secret)
	out := w.Command(nil, "listen", "--addr", strings.TrimPrefix(startListener(w).url, "http://"))
	require.Equal(t, 1, out.Status)
	require.Contains(t, out.Stderr, "in use: choose another --addr")
}
