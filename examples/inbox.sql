-- Webhooks that were acknowledged. A row outlives its work, so that the
-- primary key still stops a repeat.
CREATE TABLE webhook_inbox (
    id      text PRIMARY KEY,
    body    bytea NOT NULL,
    run_at  timestamptz NOT NULL DEFAULT now(),
    done_at timestamptz
);
CREATE INDEX webhook_inbox_due ON webhook_inbox (run_at) WHERE done_at IS NULL;

-- Stands in for your application's tables.
CREATE TABLE handled_events (id text NOT NULL, type text NOT NULL);
