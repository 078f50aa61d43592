-- The attempts that were recorded in each minute, over all endpoints, so that
-- charts need not read them. It holds counts alone, for the last seven days.
CREATE TABLE {schema}.activity (
    minute   timestamptz PRIMARY KEY,
    attempts bigint NOT NULL,
    failures bigint NOT NULL,
    -- How many took up to 1, 2, 5, 10, 20, 50 ms and so on to 50 s, and longer.
    latency  bigint[] NOT NULL
);
