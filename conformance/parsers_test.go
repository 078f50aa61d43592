package conformance

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-github/v93/github"
	"github.com/slack-go/slack/slackevents"
	"github.com/stretchr/testify/require"
	stripewebhook "github.com/stripe/stripe-go/v85/webhook"
	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/outbox-relay/outbox-relay/signer"
)

// Where a test loops over webhooks of one event, it shows that the retry reads as the first attempt does.

func requireNodeReads(t *testing.T, name, secret string, w webhook, want string) {
	t.Helper()
	got, err := nodeCall{Name: name, Secret: secret}.on(t, w)
	require.NoError(t, err)
	require.JSONEq(t, want, string(got))
}

func TestStandardWebhooksReadsTheEnvelope(t *testing.T) {
	secret, webhooks := sent(t, signer.Standard, []event{orderPaid})
	for _, w := range webhooks {
		requireNodeReads(t, "standardwebhooks", secret, w, `{"type":"order.paid","timestamp":"2026-01-01T00:00:00Z","data":`+payload+`}`)
	}
}

func TestStripeReadsTheEvent(t *testing.T) {
	secret, webhooks := sent(t, signer.Stripe, []event{orderPaid, {"order.paid", `[1]`}}, "OPTIONS=livemode=true")
	for _, w := range webhooks[:2] {
		got, err := stripewebhook.ConstructEvent(w.body, w.header.Get("Stripe-Signature"), secret)
		require.NoError(t, err)
		require.Equal(t, []string{"evt_0", "order.paid", payload}, []string{got.ID, string(got.Type), string(got.Data.Raw)})
		require.EqualValues(t, createdAt, got.Created)
		require.True(t, got.Livemode)
		require.Equal(t, "Köln 東京 🚚", got.GetObjectValue("city"))

		var read struct {
			ID   string
			Data struct{ Object json.RawMessage }
		}
		nodeCall{Name: "stripe", Secret: secret}.into(t, w, &read)
		require.Equal(t, "evt_0", read.ID)
		require.JSONEq(t, payload, string(read.Data.Object))
	}
	list, err := stripewebhook.ConstructEvent(webhooks[2].body, webhooks[2].header.Get("Stripe-Signature"), secret)
	require.NoError(t, err)
	require.Equal(t, "1", list.GetObjectValue("data", "0"))
}

func TestGitHubReadsTheDelivery(t *testing.T) {
	secret, webhooks := sent(t, signer.GitHub, []event{orderPaid, {"push", `{"ref": "refs/heads/größe"}`}})
	for _, w := range webhooks[:2] {
		requireNodeReads(t, "octokit", secret, w, `{"id":"evt_0","name":"order.paid","payload":`+payload+`}`)
	}
	for _, w := range webhooks[2:] {
		require.Equal(t, "evt_1", github.DeliveryID(w.request()))
		got, err := github.ParseWebHook(github.WebHookType(w.request()), w.body)
		require.NoError(t, err)
		require.Equal(t, "refs/heads/größe", got.(*github.PushEvent).GetRef())
	}
}

func TestGitLabReadsTheHook(t *testing.T) {
	t.Parallel()
	for _, d := range []signer.Dialect{signer.GitLab, signer.GitLabToken} {
		t.Run(string(d), func(t *testing.T) {
			_, webhooks := sent(t, d, []event{{"Push Hook", `{"object_kind": "push", "ref": "refs/heads/größe"}`}})
			for _, w := range webhooks {
				got, err := gitlab.ParseWebhook(gitlab.HookEventType(w.request()), w.body)
				require.NoError(t, err)
				require.Equal(t, "refs/heads/größe", got.(*gitlab.PushEvent).Ref)
				require.Equal(t, d == signer.GitLabToken, gitlab.HookEventToken(w.request()) != "", "only the legacy dialect reveals its secret")
			}
		})
	}
}

func TestSlackReadsTheCallback(t *testing.T) {
	secret, webhooks := sent(t, signer.Slack, []event{orderPaid, {"app_mention", `{"type": "not the event's"}`}})
	for _, w := range webhooks[:2] {
		requireNodeReads(t, "bolt app", secret, w, `{"teamId":"T0RELAY","id":"evt_0","data":`+payload+`}`)
	}
	for _, w := range webhooks[2:] {
		got, err := slackevents.ParseEvent(w.body, slackevents.OptionNoVerifyToken())
		require.NoError(t, err)
		callback := got.Data.(*slackevents.EventsAPICallbackEvent)
		require.Equal(t, []string{"evt_1", "T0RELAY", "A0RELAY"}, []string{callback.EventID, got.TeamID, got.APIAppID})
		require.EqualValues(t, createdAt, callback.EventTime)
		require.Equal(t, "1767225600.000000", got.InnerEvent.Data.(*slackevents.AppMentionEvent).EventTimeStamp)
	}
}

func TestShopifysEventsHeadersVerifyAsInItsLibrary(t *testing.T) {
	secret, webhooks := sent(t, signer.Shopify, []event{orderPaid})
	w := webhooks[0]
	w.header = http.Header{}
	for name, values := range webhooks[0].header {
		w.header[strings.TrimPrefix(name, "X-")] = values
	}
	var got struct{ WebhookType, WebhookID string }
	nodeCall{Name: "shopify", Secret: secret}.into(t, w, &got)
	require.Equal(t, "events", got.WebhookType)

	verifier, err := signer.NewVerifier(signer.Shopify, secret)
	require.NoError(t, err)
	id, err := verifier.Verify(w.header, w.body)
	require.NoError(t, err)
	require.Equal(t, got.WebhookID, id)
	_, err = verifier.Verify(w.header, []byte("{}"))
	require.ErrorIs(t, err, signer.ErrMismatch)
}

func TestShopifyReadsTheHeaders(t *testing.T) {
	secret, webhooks := sent(t, signer.Shopify, []event{orderPaid}, "OPTIONS=shop_domain=acme.myshopify.com")
	type fields struct{ Topic, Domain, APIVersion, WebhookID, EventID, TriggeredAt string }
	for _, w := range webhooks {
		var got fields
		nodeCall{Name: "shopify", Secret: secret}.into(t, w, &got)
		require.Equal(t, fields{"ORDER_PAID", "acme.myshopify.com", "2026-07", "evt_0", "evt_0", "2026-01-01T00:00:00Z"}, got)
	}
}
