// Each vendor's library, called as its manual says. A verifier throws, or
// returns what it read; a signer returns the signature header's value.
import { Webhooks, createWebMiddleware } from "@octokit/webhooks";
import "@shopify/shopify-api/adapters/web-api";
import { ApiVersion, LogSeverity, shopifyApi } from "@shopify/shopify-api";
import { getHmac } from "@shopify/shopify-api/test-helpers";
import bolt from "@slack/bolt";
import { Webhook, WebhookAsymmetric, WebhookAsymmetricSigner } from "standardwebhooks";
import Stripe from "stripe";
import { Webhook as SvixWebhook } from "svix";

const asRequest = ({ headers, body }) => new Request("http://localhost/", { method: "POST", headers, body });
const signedAt = (headers) => new Date(headers["webhook-timestamp"] * 1000);

function verifyWithBolt({ secret, headers, body }) {
  bolt.verifySlackRequest({
    signingSecret: secret,
    body: body.toString(),
    headers: { ...headers, "x-slack-request-timestamp": Number(headers["x-slack-request-timestamp"]) },
  });
}

export default {
  standardwebhooks: ({ secret, headers, body }) => new Webhook(secret).verify(body, headers),

  "standardwebhooks v2a": ({ secret, endpointId, headers, body }) =>
    new WebhookAsymmetric(endpointId, [secret]).verify(body, headers),

  svix: ({ secret, headers, body }) => new SvixWebhook(secret).verify(body, headers),

  stripe: ({ secret, headers, body }) => Stripe.webhooks.constructEvent(body, headers["stripe-signature"], secret),

  // The middleware checks the headers, and then calls verifyAndReceive.
  async octokit(webhook) {
    const webhooks = new Webhooks({ secret: webhook.secret, additionalSecrets: webhook.moreSecrets });
    let event;
    webhooks.onAny(({ id, name, payload }) => (event = { id, name, payload }));
    const response = await createWebMiddleware(webhooks, { path: "/" })(asRequest(webhook));
    if (response.status !== 200) throw new Error(await response.text());
    return event;
  },

  bolt: verifyWithBolt,

  async "bolt app"(webhook) {
    verifyWithBolt(webhook);
    const seen = {};
    const authorize = async ({ teamId }) => {
      seen.teamId = teamId;
      return { botToken: "unused" };
    };
    const app = new bolt.App({ signingSecret: webhook.secret, authorize });
    app.event("order.paid", async ({ body, event }) => Object.assign(seen, { id: body.event_id, data: event.data }));
    await app.processEvent({ body: JSON.parse(webhook.body), ack: async () => {} });
    return seen;
  },

  async shopify(webhook) {
    const shopify = shopifyApi({
      apiKey: "unused",
      apiSecretKey: webhook.secret,
      apiVersion: Object.values(ApiVersion)[0],
      hostName: "localhost",
      isEmbeddedApp: false,
      logger: { level: LogSeverity.Error },
    });
    const result = await shopify.webhooks.validate({ rawBody: webhook.body.toString(), rawRequest: asRequest(webhook) });
    if (!result.valid) throw new Error(result.reason);
    return result;
  },

  "sign standardwebhooks": ({ secret, headers, body }) =>
    new Webhook(secret).sign(headers["webhook-id"], signedAt(headers), body),

  "sign standardwebhooks v2a": ({ secret, endpointId, headers, body }) =>
    new WebhookAsymmetricSigner(secret).sign(endpointId, headers["webhook-id"], signedAt(headers), body),

  "sign svix": ({ secret, headers, body }) =>
    new SvixWebhook(secret).sign(headers["svix-id"], new Date(headers["svix-timestamp"] * 1000), body),

  "sign stripe": ({ secret, body }) => Stripe.webhooks.generateTestHeaderString({ secret, payload: body.toString() }),

  "sign octokit": ({ secret, body }) => new Webhooks({ secret }).sign(body.toString()),

  "sign shopify": ({ secret, body }) => getHmac(body.toString(), secret),
};
