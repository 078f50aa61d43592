-- Repairs that were begun through the admin listener, so that any replica can
-- tell how they went, and a repeated request does not repeat their work.
CREATE TABLE {schema}.jobs (
    id          text COLLATE "C" PRIMARY KEY,
    operation   text NOT NULL,
    endpoint    text COLLATE "C",
    -- A hash of what was asked. An erasure's request is personal data.
    request     text NOT NULL,
    -- Raised when it is begun again, which fences off the run before.
    run         integer NOT NULL DEFAULT 1,
    state       text NOT NULL DEFAULT 'running' CONSTRAINT state_is_running_done_failed_or_interrupted
        CHECK (state IN ('running', 'done', 'failed', 'interrupted')),
    stage       text NOT NULL DEFAULT '',
    done        bigint NOT NULL DEFAULT 0,
    total       bigint NOT NULL DEFAULT 0,
    started_at  timestamptz NOT NULL DEFAULT now(),
    -- Kept fresh by the relay that runs it.
    seen_at     timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    -- JSON, as bytes, which a database of any encoding can hold.
    result      bytea,
    error       text
);
CREATE INDEX jobs_by_time ON {schema}.jobs (started_at, id);
