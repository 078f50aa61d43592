package signer_test

import (
	"bufio"
	"bytes"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/signer"
)

const (
	vectorPayload = `{"total": 12.50, "city": "Köln"}`
	vectorPrivate = "whsk_b3V0Ym94LXJlbGF5LWVkMjU1MTktc2VlZC0wMTIzNDU="
	vectorPublic  = "whpk_llGnHQPPHcFmnMxtMAF+d5ZDlxfSTIrDdtNs3K8Wm74="
	vectorV2a     = "v2a,DAszFL0fQQIVvMWXt6ZcfIeQdC5WRT70DQmoEsh1oAkndGX3Xt95bSBZXpdBHRYGz7G+1eJjvZfS6BUbKTLYBQ=="
	vectorV1a     = "v1a,4YmOoSrd+qGWMp9w2nwQCEHIrHrdo9BIGFX2qC49KkgOXngZIGDNdnsrTh8s8rZFbTSRyCIQWMj7bGo+J7VqAQ=="

	gitlabSecret    = "whsec_b3V0Ym94LXJlbGF5LWdpdGxhYi1rZXktMDEyMzQ1Njc="
	gitlabSignature = "v1,TwAdZCYfThP0nc7yW447lwj9OOGUB+uiI+7m1gzBjRQ="
	gitlabHeaders   = "Webhook-Id: ID\nIdempotency-Key: ID\nX-Gitlab-Event-UUID: ID\nX-Gitlab-Event: order.paid\n" +
		"X-Gitlab-Instance: https://outbox-relay.invalid\n"
	standardHeaders = "Webhook-Id: ID\nWebhook-Timestamp: 1767225605\nWebhook-Signature: "
	githubHeaders   = "X-GitHub-Event: order.paid\nX-GitHub-Delivery: ID\n" +
		"X-Hub-Signature-256: sha256=8fb20c3ce81e5d4bcb86fbee813c816998d2d1e06c64db5a1819ecd12bb6bc1a"
)

func vectorMessage() signer.Message {
	return signer.Message{ID: vectorID, Type: "order.paid", CreatedAt: time.Unix(1767225600, 0), Time: vectorTime}
}

// vector is a request whose signature was computed without this package.
type vector struct {
	dialect signer.Dialect
	secret  string
	options signer.Options
	body    string
	headers string // one a line, with ID for the id
}

var vectors = map[string]vector{
	"standard": {signer.Standard, vectorSecret, nil, vectorBody, standardHeaders + vectorSignature},
	"v2a":      {signer.Standard, vectorPrivate, signer.Options{"endpoint_id": "ep_test"}, vectorBody, standardHeaders + vectorV2a},
	"v1a":      {signer.Standard, vectorPrivate, signer.Options{"ed25519": "v1a"}, vectorBody, standardHeaders + vectorV1a},
	"svix": {signer.Svix, gitlabSecret, nil, vectorPayload,
		standardHeaders + gitlabSignature + "\nSvix-Id: ID\nSvix-Timestamp: 1767225605\nSvix-Signature: " + gitlabSignature},
	"gitlab":       {signer.GitLab, gitlabSecret, nil, vectorPayload, gitlabHeaders + standardHeaders + gitlabSignature},
	"gitlab-token": {signer.GitLabToken, "open sesame", nil, vectorPayload, gitlabHeaders + "X-Gitlab-Token: open sesame"},
	"stripe": {signer.Stripe, "whsec_relay_test", nil,
		`{"id":"` + vectorID + `","object":"event","api_version":"2026-05-27.dahlia","created":1767225600,"type":"order.paid",` +
			`"livemode":false,"pending_webhooks":1,"request":{"id":null,"idempotency_key":null},"data":{"object":` + vectorPayload + `}}`,
		"Stripe-Signature: t=1767225605,v1=52e64c54a8315fe3fd3c4fdc2971334327ed6fd7eef3e9b392387b400f8098a6"},
	"github": {signer.GitHub, "relay-github-test", nil, vectorPayload, githubHeaders},
	"sha1": {signer.GitHub, "relay-github-test", signer.Options{"sha1": "true"}, vectorPayload,
		githubHeaders + "\nX-Hub-Signature: sha1=918fb3717e73362fc3b045b03bc7ccafaea27797"},
	"slack": {signer.Slack, "relay-slack-test", nil,
		`{"type":"event_callback","team_id":"T0RELAY","api_app_id":"A0RELAY","event_id":"` + vectorID + `","event_time":1767225600,` +
			`"event":{"type":"order.paid","event_ts":"1767225600.000000","data":` + vectorPayload + `}}`,
		"X-Slack-Request-Timestamp: 1767225605\nX-Slack-Signature: v0=be1e035c8eb6305a585a23ac0945e27e2cdd7114117cba042a2e39c6d86dbf02"},
	"shopify": {signer.Shopify, "relay-shopify-test", nil, vectorPayload,
		"X-Shopify-Hmac-Sha256: FWo+X8hkA2+Mml3dUcQD9m0hEqAViX00eA/8WAW4pWg=\nX-Shopify-Topic: order.paid\n" +
			"X-Shopify-Webhook-Id: ID\nX-Shopify-Event-Id: ID\nX-Shopify-Triggered-At: 2026-01-01T00:00:00Z\n" +
			"X-Shopify-Shop-Domain: relay.myshopify.com\nX-Shopify-API-Version: 2026-07"},
}

func (v vector) header() http.Header {
	h := http.Header{}
	for line := range strings.SplitSeq(strings.ReplaceAll(v.headers, ": ID", ": "+vectorID), "\n") {
		name, value, _ := strings.Cut(line, ": ")
		h.Set(name, value)
	}
	return h
}

func (v vector) signer(t testing.TB) *signer.Signer {
	s, err := signer.Config{Dialect: v.dialect, Secrets: []string{v.secret}, Options: v.options}.NewSigner()
	require.NoError(t, err)
	return s
}

func (v vector) verifier(t testing.TB) *signer.Verifier {
	secret := strings.Replace(v.secret, vectorPrivate, vectorPublic, 1)
	verifier, err := signer.Config{Dialect: v.dialect, Secrets: []string{secret}, Options: v.options}.NewVerifier()
	require.NoError(t, err)
	return verifier
}

func eachVector(t *testing.T, test func(*testing.T, vector)) {
	for name, v := range vectors {
		t.Run(name, func(t *testing.T) { test(t, v) })
	}
}

func TestEveryDialectHasAVector(t *testing.T) {
	require.NotEmpty(t, signer.Dialects())
	for _, d := range signer.Dialects() {
		require.Equal(t, d, vectors[string(d)].dialect)
	}
}

func TestSignMatchesTheVectorsHoweverTheBodyIsSplit(t *testing.T) {
	eachVector(t, func(t *testing.T, v vector) {
		s, m := v.signer(t), vectorMessage()
		body := bytes.Join(s.AppendBody(nil, m, []byte(vectorPayload)), nil)
		require.Equal(t, v.body, string(body))
		for at := range body {
			h := http.Header{}
			m.Body = [][]byte{body[:at], body[at:]}
			require.NoError(t, s.Sign(h, m))
			if v.dialect.Sets("X-Gitlab-Webhook-UUID") {
				require.Regexp(t, `^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`, h.Get("X-Gitlab-Webhook-UUID"))
				h.Del("X-Gitlab-Webhook-UUID")
			}
			require.Equal(t, v.header(), h)
		}
	})
}

func TestAppendHeadersWritesTheVectorsAsLines(t *testing.T) {
	eachVector(t, func(t *testing.T, v vector) {
		m := vectorMessage()
		m.Body = [][]byte{[]byte(v.body)}
		head, err := v.signer(t).AppendHeaders([]byte("POST / HTTP/1.1\r\n"), m)
		require.NoError(t, err)
		req, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(append(head, "\r\n"...))))
		require.NoError(t, err)
		req.Header.Del("X-Gitlab-Webhook-UUID") // it is random
		require.Equal(t, v.header(), req.Header)
	})
}

func TestVerifyAcceptsTheVectorsAndNoOtherBody(t *testing.T) {
	eachVector(t, func(t *testing.T, v vector) {
		id, err := v.verifier(t).VerifyAt(v.header(), []byte(v.body), vectorTime)
		require.NoError(t, err)
		require.Equal(t, vectorID, id)

		_, err = v.verifier(t).VerifyAt(v.header(), []byte(strings.Replace(v.body, "12.50", "12.5", 1)), vectorTime)
		if v.dialect == signer.GitLabToken {
			require.NoError(t, err, "the token covers no body")
		} else {
			require.ErrorIs(t, err, signer.ErrMismatch)
		}
	})
}

func TestTheWindowIsFiveMinutesBothWays(t *testing.T) {
	for _, name := range []string{"standard", "v2a", "v1a", "svix", "gitlab", "stripe", "slack"} {
		v := vectors[name]
		for seconds, want := range map[time.Duration]error{300: nil, -300: nil, 301: signer.ErrTooOld, -301: signer.ErrTooNew} {
			id, err := v.verifier(t).VerifyAt(v.header(), []byte(v.body), vectorTime.Add(seconds*time.Second))
			require.ErrorIs(t, err, want, name)
			require.Equal(t, err == nil, id != "", name)
		}
	}
}

func TestDetectPutsTheSendersDialectFirst(t *testing.T) {
	eachVector(t, func(t *testing.T, v vector) {
		require.Equal(t, v.dialect, signer.Detect(v.header())[0])
	})
	require.Equal(t, []signer.Dialect{signer.Stripe}, signer.Detect(vectors["stripe"].header()))
	require.Empty(t, signer.Detect(http.Header{"Webhook-Id": {"a"}}))
}

func BenchmarkSign(b *testing.B) {
	for name, v := range vectors {
		b.Run(name, func(b *testing.B) {
			s, h, m := v.signer(b), http.Header{}, vectorMessage()
			m.Body = [][]byte{[]byte(v.body)}
			b.ReportAllocs()
			for b.Loop() {
				_ = s.Sign(h, m)
			}
		})
	}
}

func BenchmarkVerify(b *testing.B) {
	for name, v := range vectors {
		b.Run(name, func(b *testing.B) {
			verifier, h, body := v.verifier(b), v.header(), []byte(v.body)
			b.ReportAllocs()
			for b.Loop() {
				_, _ = verifier.VerifyAt(h, body, vectorTime)
			}
		})
	}
}
