package conformance

import (
	"errors"
	"testing"

	"github.com/google/go-github/v93/github"
	"github.com/slack-go/slack"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	stripewebhook "github.com/stripe/stripe-go/v85/webhook"
	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/outbox-relay/outbox-relay/signer"
)

// library is a vendor's verifier.
type library struct {
	name   string
	verify func(t *testing.T, secret string, w webhook) error
	// mismatch is in its error for a wrong signature.
	mismatch string
	// needsEnvelope is true if it also parses the body as the vendor's event.
	needsEnvelope bool
}

var standardLibraries = []library{
	{name: "Go standard-webhooks", mismatch: "no matching signature", verify: func(t *testing.T, secret string, w webhook) error {
		verifier, err := standardwebhooks.NewWebhook(secret)
		require.NoError(t, err)
		return verifier.Verify(w.body, w.header)
	}},
	inNode("standardwebhooks", "No matching signature"),
	svix,
}

var (
	svix     = inNode("svix", "No matching signature")
	goGitHub = library{name: "go-github", mismatch: "signature check failed", verify: func(_ *testing.T, secret string, w webhook) error {
		_, err := github.ValidatePayload(w.request(), []byte(secret))
		return err
	}}
)

var libraries = map[signer.Dialect][]library{
	signer.Standard: standardLibraries,
	signer.Svix:     standardLibraries,
	signer.GitLab:   standardLibraries,
	signer.GitLabToken: {
		// GitLab's client only reads the header, and leaves comparing it to the receiver.
		{name: "GitLab client-go", mismatch: "another token", verify: func(_ *testing.T, secret string, w webhook) error {
			if gitlab.HookEventToken(w.request()) != secret {
				return errors.New("another token")
			}
			return nil
		}},
	},
	signer.Stripe: {
		{name: "stripe-go ConstructEvent", mismatch: "no valid signature", needsEnvelope: true, verify: func(_ *testing.T, secret string, w webhook) error {
			_, err := stripewebhook.ConstructEvent(w.body, w.header.Get("Stripe-Signature"), secret)
			return err
		}},
		{name: "stripe-go ValidatePayload", mismatch: "no valid signature", verify: func(_ *testing.T, secret string, w webhook) error {
			return stripewebhook.ValidatePayload(w.body, w.header.Get("Stripe-Signature"), secret)
		}},
		inNode("stripe", "No signatures found matching"),
	},
	signer.GitHub: {goGitHub, inNode("octokit", "signature does not match")},
	signer.Slack: {
		{name: "slack-go", mismatch: slack.ErrInvalidSignature.Error(), verify: func(_ *testing.T, secret string, w webhook) error {
			return verifyWithSlackGo(secret, w)
		}},
		inNode("bolt", "signature mismatch"),
	},
	signer.Shopify: {inNode("shopify", "invalid_hmac")},
}

func verifyWithSlackGo(secret string, w webhook) error {
	verifier, err := slack.NewSecretsVerifier(w.header, secret)
	if err != nil {
		return err
	}
	if _, err := verifier.Write(w.body); err != nil {
		return err
	}
	return verifier.Ensure()
}

func inNode(name, mismatch string) library {
	return nodeCall{Name: name}.library(mismatch)
}

func (c nodeCall) library(mismatch string) library {
	return library{name: "Node " + c.Name, mismatch: mismatch, verify: func(t *testing.T, secret string, w webhook) error {
		call := c
		call.Secret = secret
		_, err := call.on(t, w)
		return err
	}}
}

func (l library) accepts(t *testing.T, secret string, webhooks ...webhook) {
	t.Helper()
	for i, w := range webhooks {
		require.NoError(t, l.verify(t, secret, w), "%s, request %d", l.name, i)
	}
}

func (l library) refuses(t *testing.T, secret string, webhooks ...webhook) {
	t.Helper()
	for i, w := range webhooks {
		require.ErrorContains(t, l.verify(t, secret, w), l.mismatch, "%s, request %d", l.name, i)
	}
}

// acceptsOnlyIntact checks each webhook, and a tampered copy of it.
func (l library) acceptsOnlyIntact(t *testing.T, secret string, webhooks ...webhook) {
	t.Helper()
	l.accepts(t, secret, webhooks...)
	for _, w := range webhooks {
		l.refuses(t, secret, w.tampered())
	}
}
