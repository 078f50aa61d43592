from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool

import inbox
from signature import MAX_BODY, Refused, verify

app = FastAPI()


# Take the Request and no model: a model holds parsed JSON, not the bytes that were signed.
@app.post("/webhooks", status_code=204)
async def receive(request: Request):
    # The same bytes as request.body(), which has no limit.
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise HTTPException(413)
    try:
        id = verify(request.headers, body)
    except Refused as error:
        raise HTTPException(401, str(error))
    # Not in BackgroundTasks, which run after the answer and are lost in a crash.
    await run_in_threadpool(inbox.store, id, body)
