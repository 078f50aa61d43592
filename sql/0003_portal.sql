-- What each tenant has lately done in the portal, so that its limits hold across replicas.
CREATE TABLE {schema}.portal_usage (
    -- A hash, since a tenant's name may be personal data.
    tenant  bytea,
    action  text,
    used    integer NOT NULL,
    -- The end of the window. Past it the row means nothing, and a later action deletes it.
    ends_at timestamptz NOT NULL,
    PRIMARY KEY (tenant, action)
);
CREATE INDEX portal_usage_by_time ON {schema}.portal_usage (ends_at);
