package conformance

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
	"github.com/outbox-relay/outbox-relay/signer"
)

func eachDialect(t *testing.T, test func(*testing.T, signer.Dialect)) {
	t.Parallel()
	for _, d := range signer.Dialects() {
		require.NotEmpty(t, libraries[d], "add a library that verifies %s", d)
		t.Run(string(d), func(t *testing.T) { test(t, d) })
	}
}

func TestVendorsAcceptFirstAttemptsAndRetriesButNoForgery(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"native", "raw"} {
		t.Run(format, func(t *testing.T) {
			eachDialect(t, func(t *testing.T, d signer.Dialect) {
				secret, webhooks := sent(t, d, assorted, "FORMAT="+format)
				for i, w := range webhooks {
					require.Contains(t, string(w.body), assorted[i/2].payload)
					require.True(t, format != "raw" || string(w.body) == assorted[i/2].payload)
				}
				other, err := signer.GenerateSecret(d)
				require.NoError(t, err)
				for _, l := range libraries[d] {
					switch {
					case l.needsEnvelope && format == "raw":
					case d == signer.GitLabToken: // which signs nothing
						l.accepts(t, secret, webhooks...)
					default:
						l.acceptsOnlyIntact(t, secret, webhooks...)
					}
					l.refuses(t, other, webhooks[0])
				}
			})
		})
	}
}

func TestVendorsAcceptTheOldSecretDuringARotation(t *testing.T) {
	eachDialect(t, func(t *testing.T, d signer.Dialect) {
		w := harness.New(t)
		previous, secret := newSecret(w, d), newSecret(w, d)
		webhooks := capture(w, d, secret, []event{orderPaid}, "PREVIOUS_SECRET="+previous)
		for _, l := range libraries[d] {
			l.accepts(t, previous, webhooks...)
			if slices.Contains([]signer.Dialect{signer.Standard, signer.Svix, signer.GitLab, signer.Stripe}, d) {
				l.acceptsOnlyIntact(t, secret, webhooks...)
			} else {
				l.refuses(t, secret, webhooks...)
			}
		}
		if d == signer.GitHub {
			nodeCall{Name: "octokit", MoreSecrets: []string{previous}}.library("does not match").acceptsOnlyIntact(t, secret, webhooks...)
		}
	})
}

func newKeyPair(w *harness.World) (private, public string) {
	var pair struct {
		Secret string
		Public string `json:"public_key"`
	}
	require.NoError(w.T, json.Unmarshal([]byte(w.Must("keygen", "--ed25519", "--json")), &pair))
	return pair.Secret, pair.Public
}

func v2a(endpointID string) library {
	return nodeCall{Name: "standardwebhooks v2a", EndpointID: endpointID}.library("No matching signature")
}

func TestEd25519IsAcceptedForItsOwnEndpointAlone(t *testing.T) {
	t.Parallel()
	for id, options := range map[string]string{"default": "", "ep_shop": "endpoint_id=ep_shop"} {
		t.Run(id, func(t *testing.T) {
			w := harness.New(t)
			private, public := newKeyPair(w)
			webhooks := capture(w, signer.Standard, private, assorted, "OPTIONS="+options)
			v2a(id).acceptsOnlyIntact(t, public, webhooks...)
			v2a("ep_other").refuses(t, public, webhooks...)
		})
	}
}

func TestARotationToAKeyPairSuitsOldReceiversAndNew(t *testing.T) {
	w := harness.New(t)
	private, public := newKeyPair(w)
	shared := newSecret(w, signer.Standard)
	webhooks := capture(w, signer.Standard, private, []event{orderPaid}, "PREVIOUS_SECRET="+shared)
	v2a("default").acceptsOnlyIntact(t, public, webhooks...)
	for _, l := range standardLibraries {
		l.acceptsOnlyIntact(t, shared, webhooks...)
	}
}

func TestSvixsOwnHeaderNamesAreEnough(t *testing.T) {
	secret, webhooks := sent(t, signer.Svix, []event{orderPaid})
	svix.acceptsOnlyIntact(t, secret, webhooks[0].without("Webhook-Id", "Webhook-Timestamp", "Webhook-Signature"))
}

func TestGitHubsLegacyHeaderIsAcceptedAloneOrBesideTheNew(t *testing.T) {
	secret, webhooks := sent(t, signer.GitHub, []event{orderPaid}, "OPTIONS=sha1=true")
	goGitHub.acceptsOnlyIntact(t, secret, webhooks[0].without("X-Hub-Signature-256"))
	for _, l := range libraries[signer.GitHub] {
		l.acceptsOnlyIntact(t, secret, webhooks...)
	}
}
