package listen

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/signer"
)

const (
	// secret has a form that every dialect takes.
	secret      = "whsec_bGlzdGVuLXRlc3Qta2V5LTAxMjM0NTY3ODlhYmNkZWY="
	decoded     = "listen-test-key-0123456789abcdef"
	otherSecret = "whsec_YW5vdGhlci10ZXN0LWtleS0wMTIzNDU2Nzg5YWJjZGU="
	payload     = `{"total": 12.50, "city": "Köln"}`
)

var now = time.Unix(1767225605, 0)

func using(d signer.Dialect, secrets ...string) signer.Config {
	return signer.Config{Dialect: d, Secrets: secrets}
}

func signed(t testing.TB, c signer.Config) request {
	s, err := c.NewSigner()
	require.NoError(t, err)
	m := signer.Message{ID: "evt_1", Type: "order.paid", CreatedAt: now, Time: now}
	m.Body = s.AppendBody(nil, m, []byte(payload))
	header := http.Header{}
	require.NoError(t, s.Sign(header, m))
	return request{header, bytes.Join(m.Body, nil), now}
}

// requireCauses checks that c refuses the request, and why. Each of want is "kind: part of the detail".
func requireCauses(t *testing.T, c signer.Config, req request, want ...string) {
	t.Helper()
	verifier, err := c.NewVerifier()
	require.NoError(t, err)
	_, err = verifier.VerifyAt(req.header, req.body, req.at)
	require.Error(t, err)
	causes := diagnose(c, req)
	require.Len(t, causes, len(want))
	for i, got := range causes {
		kind, detail, _ := strings.Cut(want[i], ": ")
		require.Equal(t, kind, got.Kind, got.Detail)
		require.Contains(t, got.Detail, detail)
		require.NotContains(t, got.Detail, c.Secrets[0])
	}
}

func eachSigningDialect(t *testing.T, test func(*testing.T, signer.Config)) {
	for _, d := range signer.Dialects() {
		if d != signer.GitLabToken {
			t.Run(string(d), func(t *testing.T) { test(t, using(d, secret)) })
		}
	}
}

func TestTheSendersDialectIsNamed(t *testing.T) {
	for _, sent := range signer.Dialects() {
		for _, expected := range signer.Dialects() {
			req, c := signed(t, using(sent, secret)), using(expected, secret)
			if !matcher(c, req)(req.body) { // some dialects share a signature
				requireCauses(t, c, req, "dialect: --dialect "+string(sent)+",")
			}
		}
	}
}

func TestTheDialectIsNotAllThatIsWrong(t *testing.T) {
	req := signed(t, using(signer.Stripe, secret))
	requireCauses(t, using(signer.GitHub, "plain text"), req, "dialect: stripe", "unknown")
	req.body, req.at = append(req.body, '\n'), now.Add(time.Hour)
	requireCauses(t, using(signer.GitHub, "plain text", secret), req, "dialect: stripe", "body", "clock")
}

func TestNoCauseIsInventedForAnotherSecretOrAlteredContent(t *testing.T) {
	eachSigningDialect(t, func(t *testing.T, c signer.Config) {
		req := signed(t, using(c.Dialect, otherSecret))
		req.at = now.Add(time.Hour)
		requireCauses(t, c, req, "unknown")
		for _, amount := range []string{"13.50", "12.504"} {
			req = signed(t, c)
			req.body = bytes.Replace(req.body, []byte("12.50"), []byte(amount), 1)
			requireCauses(t, c, req, "unknown")
		}
	})
	requireCauses(t, using(signer.GitLabToken, secret), signed(t, using(signer.GitLabToken, otherSecret)), "secret: token differs")
	requireCauses(t, using(signer.Slack, secret), request{header: http.Header{}}, "unsigned")
}

func TestACompactedEnvelopeIsRecognised(t *testing.T) {
	test := func(t *testing.T, c signer.Config) {
		req := signed(t, c)
		var compact bytes.Buffer
		require.NoError(t, json.Compact(&compact, req.body))
		req.body = bytes.Replace(compact.Bytes(), []byte("12.50"), []byte("12.5"), 1) // as JSON.stringify does
		requireCauses(t, c, req, "body: two decimal places")
	}
	eachSigningDialect(t, test)
	private, _, err := signer.GenerateKeyPair(signer.Standard)
	require.NoError(t, err)
	test(t, using(signer.Standard, private))
}

func TestTheClockIsBlamedOnlyBeyondTheTolerance(t *testing.T) {
	for _, d := range []signer.Dialect{signer.Standard, signer.Svix, signer.GitLab, signer.Stripe, signer.Slack} {
		c := using(d, secret)
		req := signed(t, c)
		req.at = now.Add(301 * time.Second)
		requireCauses(t, c, req, "clock: at 2026-01-01T00:00:05Z, 5m1s before")
		req.at = now.Add(-2 * time.Hour)
		requireCauses(t, c, req, "clock: 2h0m0s after")
		req.at = time.UnixMilli(now.Unix())
		requireCauses(t, c, req, "clock: milliseconds")
		req.at, req.body = now.Add(300*time.Second), append(req.body, ' ')
		requireCauses(t, c, req, "body")
	}
}

func TestAMissingOptionIsNamed(t *testing.T) {
	c := using(signer.GitHub, secret)
	c.Options = signer.Options{"sha1": "true"}
	req := signed(t, c)
	req.header.Del("X-Hub-Signature-256")
	requireCauses(t, using(signer.GitHub, secret), req, "options: sha1=true")

	private, public, err := signer.GenerateKeyPair(signer.Standard)
	require.NoError(t, err)
	c = using(signer.Standard, public)
	c.Options = signer.Options{"endpoint_id": "shop"}
	requireCauses(t, c, signed(t, using(signer.Standard, private)), "options: endpoint_id=default")
}

// This keeps signedParts in step with package signer.
func TestTheHMACIsTakenApartRightlyInEveryDialect(t *testing.T) {
	eachSigningDialect(t, func(t *testing.T, c signer.Config) {
		causes := explainHMAC(c, signed(t, c))
		require.Len(t, causes, 1)
		require.Contains(t, causes[0].Detail, "the HMAC is right")
	})
}

func TestASendersMistakeInTheHMACIsNamed(t *testing.T) {
	sum := func(key, prefix string) []byte {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(prefix + payload))
		return mac.Sum(nil)
	}
	b64, hexed := base64.StdEncoding.EncodeToString, hex.EncodeToString
	const ts = "1767225605"
	for _, test := range []struct {
		dialect                     signer.Dialect
		secret, header, value, want string
	}{
		{signer.Standard, secret, "Webhook-Signature", "v1," + b64(sum(secret, "evt_1."+ts+".")), "secret: key is the secret's whole text"},
		{signer.Svix, secret, "Svix-Signature", "v1," + b64(sum(secret[6:], "evt_1."+ts+".")), "secret: without whsec_"},
		{signer.Stripe, secret, "Stripe-Signature", "t=" + ts + ",v1=" + hexed(sum(decoded, ts+".")), "secret: key is the secret decoded from base64"},
		{signer.Slack, "00ff", "X-Slack-Signature", "v0=" + hexed(sum("\x00\xff", "v0:"+ts+":")), "secret: decoded from hex"},
		{signer.GitHub, "hush", "X-Hub-Signature-256", "sha256=" + hexed(sum("hush\n", "")), "secret: line break"},
		{signer.Shopify, "hush", "X-Shopify-Hmac-Sha256", b64(sum(`"hush"`, "")), "secret: quotes"},
		{signer.Shopify, "hush", "Shopify-Hmac-Sha256", b64(sum(`"hush"`, "")), "secret: quotes"},
		{signer.Shopify, "hush", "X-Shopify-Hmac-Sha256", hexed(sum("hush", "")), "signature: written in lower-case hex"},
		{signer.Slack, "hush", "X-Slack-Signature", "v0=" + hexed(sum("hush", "")), "signature: body alone"},
		{signer.GitHub, "hush", "X-Hub-Signature-256", hexed(sum("hush", "")), "signature: text around it"},
		{signer.Stripe, secret, "Stripe-Signature", "t=" + ts + ", v1=" + hexed(sum(secret, ts+".")), "signature: text around it"},
	} {
		c := using(test.dialect, test.secret)
		req := signed(t, c)
		req.body = []byte(payload)
		req.header.Del("Webhook-Signature")
		req.header.Set(test.header, test.value)
		requireCauses(t, c, req, test.want)
	}
}
