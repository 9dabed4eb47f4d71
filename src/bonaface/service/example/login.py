"""The server of a site that asks bonaface whether a face is live, to sign someone in or to take on a stranger.

Start the service, and then this, with the same BONAFACE_API_KEY:

    bonaface serve
    uvicorn --factory bonaface.service.example.login:create_app --port 8001

Browsers talk to this site alone, which passes on the four paths that they need. So it works under any host name,
one certificate serves a phone, and the service stays private.
"""

import asyncio
import base64
import json
import logging
import os
import secrets
from collections.abc import MutableMapping
from contextlib import suppress
from http.client import HTTPException as BrokenReply
from pathlib import Path
from typing import Annotated, Any
from urllib import request as http
from urllib.error import HTTPError
from urllib.parse import quote

from cachetools import TTLCache
from fastapi import Body, Cookie, FastAPI, HTTPException, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from websockets import ConnectionClosed, InvalidHandshake
from websockets.asyncio.client import ClientConnection, connect

MAX_CAPTURE_BYTES = 16_000_000
UNAVAILABLE = "We cannot check faces just now. Try again later."
# One answer for an unknown name and a locked one, so that neither can be told from the other.
REFUSED = "You cannot use your face just now."
UNCONFIRMED = "We could not confirm that it is you."

type Visitor = Annotated[str, Cookie()]


def service_url(path: str) -> str:
    return os.environ.get("BONAFACE_URL", "http://127.0.0.1:8000").rstrip("/") + path


def send(method: str, path: str, headers: dict[str, str], body: bytes | None = None) -> Response:
    """The service's reply, even if that is a refusal."""
    try:
        try:
            reply = http.urlopen(http.Request(service_url(path), body, headers, method=method), timeout=60)
        except HTTPError as refusal:
            reply = refusal
        with reply:
            return Response(reply.read(), reply.status, media_type=reply.headers["Content-Type"])
    except (OSError, BrokenReply) as error:
        logging.error("bonaface cannot be reached: %s", error)
        raise HTTPException(503, UNAVAILABLE) from error


async def pass_frames(browser: WebSocket, service: ClientConnection) -> None:
    """Until either side goes. The service must hear at once that the browser has, and it enforces the limits."""
    with suppress(ConnectionClosed):
        while (message := await browser.receive())["type"] == "websocket.receive":
            await service.send(message["text"] if message.get("bytes") is None else message["bytes"])
        await service.close()


async def relay_challenge(browser: WebSocket) -> None:
    """In production, leave this to your reverse proxy too."""
    await browser.accept()
    url = "ws" + service_url("/v1/challenges").removeprefix("http")
    with suppress(WebSocketDisconnect):
        try:
            async with connect(url, compression=None, proxy=None) as service:
                frames = asyncio.create_task(pass_frames(browser, service))
                try:
                    async for prompt in service:
                        await browser.send_text(str(prompt))
                finally:
                    frames.cancel()
        except (OSError, InvalidHandshake, ConnectionClosed) as error:
            logging.error("bonaface cannot be reached: %s", error)
            await browser.send_json({"type": "refusal", "status": 503, "detail": UNAVAILABLE})
        await browser.close()


def create_app() -> FastAPI:
    key = {"Authorization": f"Bearer {os.environ['BONAFACE_API_KEY']}"}
    # The id of each attempt, by visitor and token, since a visitor may have several tabs. Use your own session store.
    attempts: MutableMapping[tuple[str, str], str] = TTLCache(maxsize=10_000, ttl=600)
    app = FastAPI(openapi_url=None)

    async def call(method: str, path: str, refusal: str) -> dict[str, Any]:
        reply = await run_in_threadpool(send, method, f"/v1/{path}", key)
        answer = bytes(reply.body).decode()
        if reply.status_code in (404, 422, 429):
            raise HTTPException(403, refusal)
        if reply.status_code >= 400:
            logging.error("bonaface answered %d: %s", reply.status_code, answer)
            raise HTTPException(503, UNAVAILABLE)
        return json.loads(answer)

    @app.get("/")
    async def page(visitor: Visitor = "") -> FileResponse:
        response = FileResponse(Path(__file__).with_name("login.html"), headers={"Cache-Control": "no-store"})
        response.set_cookie("visitor", visitor or secrets.token_urlsafe(), httponly=True, samesite="lax")
        return response

    @app.get("/login.js")
    async def script() -> FileResponse:
        path = Path(__file__).with_name("login.js")
        # The type is stated because Windows can have one for .js that browsers refuse to run.
        return FileResponse(path, media_type="text/javascript", headers={"Cache-Control": "no-cache"})

    @app.post("/start")
    async def start(
        name: Annotated[str | None, Body(embed=True)] = None, visitor: Visitor = ""
    ) -> dict[str, str]:
        if not visitor:
            raise HTTPException(403, "Allow this site's cookies, and load the page again.")
        # A stranger's failures are counted under an id of your choice. The cookie stands in for one that is hard to
        # get afresh, such as that of an application with a confirmed phone number.
        kind, who = ("applicants", visitor) if name is None else ("subjects", name)
        # For someone who cannot turn far or fast, add ?moves=left or ?pace=0.5, by your own records of them.
        attempt = await call("POST", f"{kind}/{quote(who, safe='')}/attempts", REFUSED)
        attempts[visitor, attempt["token"]] = attempt["id"]
        return {"token": attempt["token"]}  # The id and the key stay here.

    @app.post("/finish")
    async def finish(token: Annotated[str, Body(embed=True)], visitor: Visitor = "") -> dict[str, str]:
        attempt_id = attempts.pop((visitor, token), None)  # Taken out, so that one pass cannot serve twice.
        outcome = await call("GET", f"attempts/{attempt_id}", UNCONFIRMED) if attempt_id else {}
        if not outcome.get("live"):
            raise HTTPException(403, UNCONFIRMED)
        face = base64.b64decode(outcome["result"]["image"])
        # The face is live, but may be anyone's. Let nobody in until your face matcher has found that `face`, and
        # no other image, shows outcome["subject"] or, where that is None, the person on the applicant's document.
        known = "your record" if outcome["subject"] else "your identity document"
        return {"detail": f"Live. A face matcher would now compare {len(face):,} bytes of PNG with {known}."}

    @app.get("/capture.js")
    @app.post("/v1/guidance")
    @app.post("/v1/submissions")
    async def relay(request: Request) -> Response:
        """With the browser's token, and never the key. In production, leave this to your reverse proxy."""
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_CAPTURE_BYTES:
                raise HTTPException(413, "The capture is too large.")
        headers = {name: request.headers.get(name, "") for name in ("Authorization", "Content-Type")}
        return await run_in_threadpool(
            send, request.method, request.scope["route"].path, headers, bytes(body)
        )

    app.add_api_websocket_route("/v1/challenges", relay_challenge)
    return app
