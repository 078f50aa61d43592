"""Keeps webhooks in Postgres. Run this file, beside the web server, to work on them."""

import json
import logging
import os
import time

from psycopg_pool import ConnectionPool

pool = ConnectionPool(os.environ["DATABASE_URL"], open=True)


def handle(tx, id, event):
    """Your work goes here. What it writes through tx commits once, with the mark that it is done."""
    tx.execute("INSERT INTO handled_events (id, type) VALUES (%s, %s)", [id, event["type"]])


def store(id, body):
    """Commits a webhook, unless its id is already there."""
    with pool.connection() as tx:
        tx.execute("INSERT INTO webhook_inbox (id, body) VALUES (%s, %s) ON CONFLICT DO NOTHING", [id, body])


def work_once():
    with pool.connection() as tx:
        # The lock keeps other workers off the row, and a crash releases it.
        row = tx.execute("""SELECT id, body FROM webhook_inbox
            WHERE done_at IS NULL AND run_at <= now() ORDER BY run_at LIMIT 1 FOR UPDATE SKIP LOCKED""").fetchone()
        if not row:
            return False
        id, body = row
        try:
            handle(tx, id, json.loads(body))
            tx.execute("UPDATE webhook_inbox SET done_at = now() WHERE id = %s", [id])
            tx.commit()
        except Exception:
            logging.exception("webhook %r failed, and will be tried again", id)
            tx.rollback()
            tx.execute("UPDATE webhook_inbox SET run_at = now() + '1 minute' WHERE id = %s", [id])
        return True


if __name__ == "__main__":
    while True:
        try:
            if work_once():
                continue
        except Exception:
            logging.exception("can't use the inbox")
        time.sleep(0.5)
