apiVersion: v2
name: outbox-relay
description: Sends the rows of a Postgres outbox table as signed webhooks.
type: application
version: 0.1.0
