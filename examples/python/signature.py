"""Verifies Standard Webhooks signatures, with the standard library alone."""

import base64
import hmac
import os
import re
import time

MAX_BODY = 26 << 20  # the largest payload, and its envelope
TOLERANCE = 300  # seconds, either way

KEY = base64.b64decode(os.environ.get("WEBHOOK_SECRET", "").strip().removeprefix("whsec_"), validate=True)
if not KEY:
    raise RuntimeError("set WEBHOOK_SECRET to the endpoint's secret")


class Refused(Exception):
    """The request is not genuine, or not recent."""


def verify(headers, body):
    """Checks the headers against the raw body, and returns the delivery id."""
    id = headers.get("webhook-id", "")
    timestamp = headers.get("webhook-timestamp", "")
    if not id or not re.fullmatch(r"[0-9]{1,18}", timestamp):
        raise Refused("webhook-id or webhook-timestamp is missing or malformed")

    signed = f"{id}.{timestamp}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(KEY, signed, "sha256"))
    # There are several signatures while a secret is rotated.
    signatures = headers.get("webhook-signature", "").encode().split()
    if not any(hmac.compare_digest(signature, expected) for signature in signatures):
        raise Refused("no signature matches: check the secret, and that the body is raw")

    if abs(time.time() - int(timestamp)) > TOLERANCE:
        raise Refused("the timestamp is too old or too new: check both clocks")
    return id
