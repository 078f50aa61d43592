import express from "express";
import { Webhook } from "standardwebhooks";
import { store, work } from "./inbox.js";

const secret = process.env.WEBHOOK_SECRET;
if (!secret) throw new Error("set WEBHOOK_SECRET to the endpoint's secret");
const webhook = new Webhook(secret);
const app = express();

// This route must come before any express.json(), which would consume the raw body.
app.post("/webhooks", express.raw({ type: "*/*", limit: "26mb" }), async (req, res) => {
  try {
    webhook.verify(req.body, req.headers, { jsonParse: false });
  } catch (error) {
    return res.status(401).type("text").send(error.message);
  }
  // If this fails, Express 5 answers 500 and the sender tries again.
  await store(req.get("webhook-id"), req.body);
  res.sendStatus(204);
});

app.use(express.json()); // for the rest of your application

// Express's own handler would send the stack trace, unless NODE_ENV is production.
app.use((error, req, res, next) => {
  console.error(error);
  res.sendStatus(error.status ?? 500);
});

app.listen(process.env.PORT || 8000, "127.0.0.1", (error) => {
  if (error) throw error;
  work();
});
