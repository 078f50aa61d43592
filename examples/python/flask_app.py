from flask import Flask, abort, request

import inbox
from signature import MAX_BODY, Refused, verify

app = Flask(__name__)


@app.post("/webhooks")
def receive():
    # Before Werkzeug 2.3, get_data() ignores MAX_CONTENT_LENGTH.
    if request.content_length is None:
        abort(411)
    if request.content_length > MAX_BODY:
        abort(413)
    body = request.get_data()  # before anything touches request.form or request.data
    try:
        id = verify(request.headers, body)
    except Refused as error:
        return {"detail": str(error)}, 401
    inbox.store(id, body)
    return "", 204
