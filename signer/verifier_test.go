package signer_test

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/signer"
)

func TestEachDialectSaysWhichCheckFailed(t *testing.T) {
	stripe := strings.TrimPrefix(vectors["stripe"].header().Get("Stripe-Signature"), "t=1767225605,v1=")
	for _, tc := range []struct {
		vector, header, value string
		want                  error
	}{
		{"stripe", "Stripe-Signature", "v0=00,v1=00,junk,v1=" + stripe + ",t=1767225605", nil},
		{"stripe", "Stripe-Signature", "t=1767225605,v0=" + stripe, signer.ErrMalformedHeader},
		{"stripe", "Stripe-Signature", "t=1767225605, v1=" + stripe, signer.ErrMalformedHeader},
		{"stripe", "Stripe-Signature", "v1=" + stripe, signer.ErrMalformedHeader},
		{"stripe", "Stripe-Signature", "t=1767225605,v1=" + stripe + ",t=1767225606", signer.ErrMismatch},
		{"stripe", "Stripe-Signature", "", signer.ErrMissingHeader},
		{"slack", "X-Slack-Request-Timestamp", "", signer.ErrMissingHeader},
		{"slack", "X-Slack-Request-Timestamp", "now", signer.ErrMalformedHeader},
		{"slack", "X-Slack-Request-Timestamp", "1767225606", signer.ErrMismatch},
		{"slack", "X-Slack-Signature", "be1e", signer.ErrMalformedHeader},
		{"github", "X-Hub-Signature-256", "8fb2", signer.ErrMalformedHeader},
		{"github", "X-Hub-Signature-256", "sha256=", signer.ErrMismatch},
		{"sha1", "X-Hub-Signature-256", "", nil},
		{"sha1", "X-Hub-Signature-256", "sha256=00", signer.ErrMismatch},
		{"shopify", "X-Shopify-Hmac-Sha256", stripe, signer.ErrMalformedHeader},
		{"svix", "Svix-Signature", "", nil},
		{"svix", "Webhook-Signature", "", nil},
		{"svix", "Svix-Id", "other", signer.ErrMismatch},
		{"gitlab-token", "X-Gitlab-Token", "open", signer.ErrMismatch},
		{"gitlab-token", "X-Gitlab-Token", "", signer.ErrMissingHeader},
		{"gitlab-token", "Webhook-Id", "", nil},
		{"v2a", "Webhook-Signature", vectorSignature + " v2a,! v2a,AAAA " + vectorV2a, nil},
		{"v2a", "Webhook-Signature", vectorV1a, nil},
		{"v2a", "Webhook-Signature", "v1a" + vectorV2a[3:], signer.ErrMismatch},
		{"v2a", "Webhook-Signature", strings.Repeat("v2a,AAAA ", 8) + vectorV2a, signer.ErrMismatch},
	} {
		v := vectors[tc.vector]
		h := v.header()
		h.Set(tc.header, tc.value)
		id, err := v.verifier(t).VerifyAt(h, []byte(v.body), vectorTime)
		require.ErrorIs(t, err, tc.want, tc)
		require.Equal(t, err == nil, id == vectorID, tc)
	}
}

func TestWeakerProofIsNoFallback(t *testing.T) {
	h := vectors["sha1"].header()
	h.Del("X-Hub-Signature-256")
	_, err := vectors["github"].verifier(t).Verify(h, []byte(vectorPayload))
	require.ErrorIs(t, err, signer.ErrMissingHeader)
	require.ErrorContains(t, err, "sha1=true")

	h = signed(t, with(signer.GitLabToken, gitlabSecret))
	require.ErrorIs(t, verify(t, with(signer.GitLab, gitlabSecret), h), signer.ErrMissingHeader)
}

func TestIDInTheBodyIsOnlyEverTheEvents(t *testing.T) {
	for _, tc := range []struct{ vector, body, want string }{
		{"stripe", "{\n  \"id\": \"evt_1\",\n  \"object\": \"event\"\n}", "evt_1"},
		{"stripe", `{"data":{"id":"ch_1","object":"charge"},"object":"v2.core.event","id":"evt\u005f1"}`, "evt_1"},
		{"stripe", `{"id":"order-17","last":{"object":"event"}}`, ""},
		{"slack", `{"event":{"type":"a","event_id":"no","text":"\"}\\"},"type":"event_callback","event_id":"Ev1"}`, "Ev1"},
		{"slack", `{"event_id":"Ev1","event":{},"type":"event_callback"}`, "Ev1"},
		{"slack", `{"forwarded":{"event":{},"type":"event_callback","event_id":"no"}}`, ""},
		{"slack", `{"type":"ticket","event_id":"gig","via":"event_callback"}`, ""},
		{"slack", `command=%2Fweather&text=event_callback`, ""},
	} {
		v, h := vectors[tc.vector], http.Header{}
		require.NoError(t, v.signer(t).Sign(h, signer.Message{ID: "a", Body: [][]byte{[]byte(tc.body)}}))
		id, err := v.verifier(t).Verify(h, []byte(tc.body))
		require.NoError(t, err)
		require.Equal(t, tc.want, id, tc.body)

		// The header is not signed, so it counts only where the body has no id.
		h.Set("Webhook-Id", "header")
		id, _ = v.verifier(t).Verify(h, []byte(tc.body))
		require.Equal(t, cmp.Or(tc.want, "header"), id)
	}
}

// FuzzVerify replaces one header of a genuine request.
func FuzzVerify(f *testing.F) {
	verifiers := map[string]*signer.Verifier{}
	for name, v := range vectors {
		verifiers[name] = v.verifier(f)
		for header, values := range v.header() {
			f.Add(name, header, values[0])
		}
	}
	checks := []error{signer.ErrMissingHeader, signer.ErrMalformedHeader, signer.ErrMismatch}
	f.Fuzz(func(t *testing.T, name, header, value string) {
		v, ok := vectors[name]
		if !ok {
			return
		}
		h := v.header()
		h[header] = []string{value}
		signer.Detect(h)
		if _, err := verifiers[name].VerifyAt(h, []byte(v.body), vectorTime); err != nil {
			require.True(t, slices.ContainsFunc(checks, func(check error) bool { return errors.Is(err, check) }), err)
		}
		if v.dialect != signer.GitLabToken {
			_, err := verifiers[name].VerifyAt(h, []byte("a body that nobody has signed"), vectorTime)
			require.Error(t, err)
		}
	})
}

func FuzzOptions(f *testing.F) {
	f.Add("api_version=2026-07, Shop-Domain=a.myshopify.com\n")
	f.Fuzz(func(t *testing.T, text string) {
		given, err := signer.ParseOptions(text)
		if err != nil {
			return
		}
		for _, d := range signer.Dialects() {
			if resolved, err := d.Resolve(given); err == nil {
				again, err := signer.ParseOptions(resolved.String())
				require.NoError(t, err)
				require.Equal(t, resolved, again)
			}
		}
	})
}
