"""The server of a site that signs people in by their faces, and takes on strangers who show an identity photo.

Start the service with a matcher, and then this. They find the same key: BONAFACE_API_KEY, or the one that is saved.

    bonaface serve --matcher sface
    uvicorn --factory bonaface.service.example.login:create_app --port 8001

Browsers talk to this site alone, which passes on the four paths that they need. So it works under any host name,
one certificate serves a phone, and the service stays private.
"""

import asyncio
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

from bonaface.service.config import saved_key

MAX_CAPTURE_BYTES = 16_000_000
UNAVAILABLE = "We cannot check faces just now. Try again later."
UNCONFIRMED = "We could not confirm that it is you."
EXPIRED = "That took too long. Try again."
UNKNOWN_NAME = "We have no face for that name. Check its spelling and its capitals."
BAD_PHOTO = "We cannot use that photo. Choose one that shows your face, and nobody else's."
NEEDS_CAPTURE = "We need a new picture of you before you can sign in with your face."
LOCKED = "There have been too many tries. Wait a while, or use another way in."

# A proxy that the environment names must not be sent the key, nor any face.
DIRECT = http.build_opener(http.ProxyHandler({}))

type Secret = Annotated[str, Cookie()]


def service_url(path: str) -> str:
    return os.environ.get("BONAFACE_URL", "http://127.0.0.1:8000").rstrip("/") + path


def send(method: str, path: str, headers: dict[str, str], body: bytes | None = None) -> Response:
    """The service's reply, even if that is a refusal."""
    try:
        try:
            reply = DIRECT.open(http.Request(service_url(path), body, headers, method=method), timeout=60)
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


async def read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_CAPTURE_BYTES:
            raise HTTPException(413, "The file is too large.")
    return bytes(body)


def create_app() -> FastAPI:
    key = {"Authorization": f"Bearer {os.environ.get('BONAFACE_API_KEY', '').strip() or saved_key()}"}
    # Use your own session store for these two. Attempts are by visitor and token, since a visitor may have many tabs.
    attempt_ids: MutableMapping[tuple[str, str], str] = TTLCache(maxsize=10_000, ttl=600)
    signed_in: MutableMapping[str, str] = TTLCache(maxsize=10_000, ttl=3600)
    app = FastAPI(openapi_url=None)

    async def call(
        method: str,
        path: str,
        refusals: dict[int, str],
        body: bytes | None = None,
        headers: dict[str, str] | None = None,
    ) -> dict[str, Any]:
        """`refusals` says what the visitor is told for each status. Any other is a fault of this site."""
        reply = await run_in_threadpool(send, method, f"/v1/{path}", key | (headers or {}), body)
        answer = bytes(reply.body).decode()
        if reply.status_code in refusals:
            raise HTTPException(403, refusals[reply.status_code])
        if reply.status_code >= 400:
            logging.error("bonaface answered %d: %s", reply.status_code, answer)
            raise HTTPException(503, UNAVAILABLE)
        return json.loads(answer)

    async def begin(
        visitor: str, path: str, refusals: dict[int, str], photo: bytes | None = None
    ) -> dict[str, str]:
        if not visitor:
            raise HTTPException(403, "Allow this site's cookies, and load the page again.")
        if not (await call("GET", "capabilities", {}))["matcher"]:
            logging.error("bonaface has no matcher, so it cannot tell who anyone is: start it with --matcher")
            raise HTTPException(503, UNAVAILABLE)
        # For someone who cannot turn far or fast, add moves=left or pace=0.5 to the path, by your own records of them.
        ticket = await call("POST", path, refusals | {429: LOCKED}, photo)
        attempt_ids[visitor, ticket["token"]] = ticket["id"]
        return {"token": ticket["token"]}  # The id and the key stay here.

    @app.get("/")
    async def page(visitor: Secret = "") -> FileResponse:
        response = FileResponse(Path(__file__).with_name("login.html"), headers={"Cache-Control": "no-store"})
        response.set_cookie("visitor", visitor or secrets.token_urlsafe(), httponly=True, samesite="lax")
        return response

    @app.get("/login.js")
    async def script() -> FileResponse:
        path = Path(__file__).with_name("login.js")
        # The type is stated because Windows can have one for .js that browsers refuse to run.
        return FileResponse(path, media_type="text/javascript", headers={"Cache-Control": "no-cache"})

    @app.post("/start")
    async def start(name: Annotated[str, Body(embed=True)], visitor: Secret = "") -> dict[str, str]:
        refusals = {404: UNKNOWN_NAME, 422: UNKNOWN_NAME, 409: NEEDS_CAPTURE}
        return await begin(visitor, f"subjects/{quote(name, safe='')}/attempts", refusals)

    @app.post("/apply")
    async def apply(request: Request, visitor: Secret = "") -> dict[str, str]:
        """The body is an identity photo. Whether its document is real is for you to find out."""
        # A stranger's failures are counted under an id of your choice. The cookie stands in for one that is hard to
        # get afresh, such as that of an application with a confirmed phone number.
        path = f"applicants/{quote(visitor, safe='')}/attempts?match=photo"
        return await begin(visitor, path, {422: BAD_PHOTO}, await read_body(request))

    @app.post("/finish")
    async def finish(
        token: Annotated[str, Body(embed=True)], request: Request, response: Response, visitor: Secret = ""
    ) -> dict[str, str | None]:
        if (attempt_id := attempt_ids.pop((visitor, token), None)) is None:
            raise HTTPException(403, EXPIRED)
        outcome = await call("POST", "outcomes", {404: EXPIRED}, headers={"Attempt-Id": attempt_id})
        # Without a similarity, no matcher has compared the face, and it could be anyone's.
        if not outcome["live"] or outcome["read_before"] or outcome["result"]["similarity"] is None:
            raise HTTPException(403, f"{UNCONFIRMED} If you contact us, quote {outcome['reference']}.")
        if outcome["subject"] is not None:
            # The session is new, so that a cookie which someone planted beforehand gains nothing.
            signed_in[session := secrets.token_urlsafe()] = outcome["subject"]
            secure = request.url.scheme == "https"
            response.set_cookie("session", session, httponly=True, samesite="lax", secure=secure)
        return {"name": outcome["subject"], "reference": outcome["reference"]}

    @app.get("/session")
    async def who(response: Response, session: Secret = "") -> dict[str, str | None]:
        response.headers["Cache-Control"] = "no-store"
        return {"name": signed_in.get(session)}

    @app.delete("/session")
    async def sign_out(session: Secret = "") -> dict[str, str | None]:
        signed_in.pop(session, None)
        return {"name": None}

    @app.get("/capture.js")
    @app.post("/v1/guidance")
    @app.post("/v1/submissions")
    async def relay(request: Request) -> Response:
        """With the browser's token, and never the key. In production, leave this to your reverse proxy."""
        headers = {name: request.headers.get(name, "") for name in ("Authorization", "Content-Type")}
        return await run_in_threadpool(
            send, request.method, request.scope["route"].path, headers, await read_body(request)
        )

    app.add_api_websocket_route("/v1/challenges", relay_challenge)
    return app
