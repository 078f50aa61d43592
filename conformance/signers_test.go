package conformance

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	stripewebhook "github.com/stripe/stripe-go/v85/webhook"

	"github.com/outbox-relay/outbox-relay/signer"
)

// Slack's and GitLab's libraries, and go-github, can't sign.
func TestOurVerifierAcceptsWhatVendorsSign(t *testing.T) {
	t.Parallel()
	now := time.Now()
	timestamp := strconv.FormatInt(now.Unix(), 10)
	standard := map[string]string{"Webhook-Id": "evt_0", "Webhook-Timestamp": timestamp}
	type signFunc func(t *testing.T, secret string, w webhook) string
	node := func(name string) signFunc {
		return func(t *testing.T, secret string, w webhook) (signature string) {
			nodeCall{Name: "sign " + name, Secret: secret, EndpointID: "default"}.into(t, w, &signature)
			return signature
		}
	}
	standardGo := func(t *testing.T, secret string, w webhook) string {
		vendor, err := standardwebhooks.NewWebhook(secret)
		require.NoError(t, err)
		signature, err := vendor.Sign("evt_0", now, w.body)
		require.NoError(t, err)
		return signature
	}
	stripeGo := func(_ *testing.T, secret string, w webhook) string {
		return stripewebhook.GenerateTestSignedPayload(&stripewebhook.UnsignedPayload{Payload: w.body, Secret: secret}).Header
	}

	for name, test := range map[string]struct {
		dialect signer.Dialect
		header  string
		sign    signFunc
		others  map[string]string
		keyPair bool
	}{
		"Go standard-webhooks":  {signer.Standard, "Webhook-Signature", standardGo, standard, false},
		"Go as GitLab":          {signer.GitLab, "Webhook-Signature", standardGo, standard, false},
		"Node standardwebhooks": {signer.Standard, "Webhook-Signature", node("standardwebhooks"), standard, false},
		"Node v2a":              {signer.Standard, "Webhook-Signature", node("standardwebhooks v2a"), standard, true},
		"Node svix":             {signer.Svix, "Svix-Signature", node("svix"), map[string]string{"Svix-Id": "evt_0", "Svix-Timestamp": timestamp}, false},
		"stripe-go":             {signer.Stripe, "Stripe-Signature", stripeGo, nil, false},
		"Node stripe":           {signer.Stripe, "Stripe-Signature", node("stripe"), nil, false},
		"Node octokit":          {signer.GitHub, "X-Hub-Signature-256", node("octokit"), map[string]string{"X-GitHub-Delivery": "evt_0"}, false},
		"Node shopify":          {signer.Shopify, "X-Shopify-Hmac-Sha256", node("shopify"), map[string]string{"X-Shopify-Webhook-Id": "evt_0"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			senders, err := signer.GenerateSecret(test.dialect)
			receivers := senders
			if test.keyPair {
				senders, receivers, err = signer.GenerateKeyPair(test.dialect)
			}
			require.NoError(t, err)
			w := webhook{http.Header{}, []byte(`{"id": "evt_0", "object": "event", "data": ` + payload + `}`)}
			for name, value := range test.others {
				w.header.Set(name, value)
			}
			w.header.Set(test.header, test.sign(t, senders, w))

			verifier, err := signer.NewVerifier(test.dialect, receivers)
			require.NoError(t, err)
			id, _, err := verifier.VerifyRequest(w.request())
			require.NoError(t, err)
			require.Equal(t, "evt_0", id)
			_, _, err = verifier.VerifyRequest(w.tampered().request())
			require.ErrorIs(t, err, signer.ErrMismatch)
		})
	}
}
