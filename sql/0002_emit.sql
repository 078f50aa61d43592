-- An INSERT for drivers that can't bind json. It runs with the caller's rights.
CREATE FUNCTION {schema}.emit(
    type       text,
    payload    text,
    key        text DEFAULT NULL,
    tenant     text DEFAULT NULL,
    headers    text DEFAULT NULL,
    deliver_at timestamptz DEFAULT NULL,
    id         text DEFAULT NULL
) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    -- Two statements, since no expression can ask for a column's default.
    IF id IS NULL THEN
        INSERT INTO {schema}.events AS e (type, payload, key, tenant, headers, deliver_at)
        VALUES (type, payload::json, key, tenant, headers::jsonb, deliver_at)
        RETURNING e.id INTO id;
    ELSE
        INSERT INTO {schema}.events (id, type, payload, key, tenant, headers, deliver_at)
        VALUES (id, type, payload::json, key, tenant, headers::jsonb, deliver_at);
    END IF;
    RETURN id;
END
$$;
-- Hardened databases withhold this by default. It allows nothing without INSERT on the table.
GRANT EXECUTE ON FUNCTION {schema}.emit TO PUBLIC;
