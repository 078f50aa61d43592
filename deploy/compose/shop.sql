-- The sample application of docker-compose.yml: it takes an order every two seconds.
\set ON_ERROR_STOP on

CREATE TABLE IF NOT EXISTS orders (
    id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    total int NOT NULL
);

-- One statement, so the order and its event commit together or not at all.
WITH placed AS (
    INSERT INTO orders (total) VALUES (5 + floor(random() * 95)) RETURNING *
)
INSERT INTO outbox.events (type, key, payload)
SELECT 'order.placed', 'order-' || id, to_json(placed) FROM placed
RETURNING 'committed ' || key || ' as event ' || id
\watch 2
