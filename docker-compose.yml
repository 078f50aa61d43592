# A shop takes orders, and each becomes signed webhooks: docker compose up --build
# The passwords here are public, so this is for a laptop. docs/deploy.md has the rest.
name: outbox-relay

x-relay: &relay
  build: .
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-secret: &secret whsec_Y29tcG9zZS1kZW1vLXNpZ25pbmcta2V5LW5vdC1zZWNyZXQ=
x-database: &database postgres://shop:shop@postgres:5432/shop

services:
  postgres:
    image: docker.io/library/postgres:18
    command: [postgres, -c, wal_level=logical, -c, max_slot_wal_keep_size=1GB]
    environment:
      POSTGRES_USER: shop
      POSTGRES_PASSWORD: shop
      POSTGRES_DB: shop
    healthcheck:
      # Over TCP, because the image first runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=shop]
      interval: 2s
      retries: 60

  # Creates outbox.events before the shop inserts into it.
  migrate:
    <<: *relay
    command: [migrate]
    environment:
      OUTBOX_DATABASE_URL: *database
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}

  relay:
    <<: *relay
    environment:
      OUTBOX_DATABASE_URL: *database
      OUTBOX_ENDPOINT_URL: http://receiver:9755/webhooks
      OUTBOX_ENDPOINT_SECRET: *secret
      OUTBOX_LOG_FORMAT: console
      OUTBOX_ADMIN_ADDR: ":9754"
      OUTBOX_ADMIN_TOKEN: compose-demo-token
      OUTBOX_ENCRYPTION_KEY: Y29tcG9zZS1kZW1vLWtleS1hbmQtbm90LXNlY3JldCE=
    ports: ["127.0.0.1:9753:9753", "127.0.0.1:9754:9754"]
    mem_limit: 512m
    stop_grace_period: 30s
    restart: on-failure
    depends_on:
      migrate: {condition: service_completed_successfully}
      receiver: {condition: service_started}

  # Verifies each webhook and prints it.
  receiver:
    <<: *relay
    command: [listen, "--addr=:9755"]
    environment:
      OUTBOX_ENDPOINT_SECRET: *secret
    healthcheck: {disable: true}

  shop:
    image: docker.io/library/postgres:18
    command: [psql, *database, --quiet, --tuples-only, --no-align, --file=/shop.sql]
    volumes: ["./deploy/compose/shop.sql:/shop.sql:ro,z"]
    user: "65534:65534"
    read_only: true
    init: true
    restart: on-failure
    depends_on:
      migrate: {condition: service_completed_successfully}
