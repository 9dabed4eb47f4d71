"""The server of a login that asks bonaface whether the face at the camera is live.

Start the service, and then this, with the same BONAFACE_API_KEY:

    bonaface serve --allow-origin http://127.0.0.1:8001
    uvicorn --factory bonaface.service.example.login:create_app --port 8001
"""

import base64
import json
import os
import secrets
from collections.abc import MutableMapping
from pathlib import Path
from typing import Annotated, Any
from urllib import request
from urllib.error import HTTPError
from urllib.parse import quote

from cachetools import TTLCache
from fastapi import Body, Cookie, FastAPI, HTTPException, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse


def create_app() -> FastAPI:
    service = os.environ.get("BONAFACE_URL", "http://127.0.0.1:8000")
    authorisation = {"Authorization": f"Bearer {os.environ['BONAFACE_API_KEY']}"}
    sessions: MutableMapping[str, str] = TTLCache(maxsize=10_000, ttl=600)  # Use your own session store.
    app = FastAPI(openapi_url=None)

    def call(method: str, path: str) -> dict[str, Any]:
        try:
            message = request.Request(f"{service}/v1/{path}", method=method, headers=authorisation)
            with request.urlopen(message, timeout=30) as reply:
                return json.load(reply)
        except HTTPError as error:
            # One answer for an unknown name and a locked one, so that neither can be told from the other.
            raise HTTPException(403, "You cannot sign in with your face just now.") from error

    @app.get("/", response_class=HTMLResponse)
    def page() -> str:
        return Path(__file__).with_name("login.html").read_text("utf-8").replace("BONAFACE_URL", service)

    @app.post("/start")
    async def start(name: Annotated[str, Body(embed=True)], response: Response) -> dict[str, str]:
        attempt = await run_in_threadpool(call, "POST", f"subjects/{quote(name, safe='')}/attempts")
        session = secrets.token_urlsafe()
        sessions[session] = attempt["id"]
        response.set_cookie("session", session, httponly=True, samesite="strict")
        return {"token": attempt["token"]}  # The id and the key stay here.

    @app.post("/finish")
    async def finish(session: Annotated[str, Cookie()] = "") -> dict[str, str]:
        attempt_id = sessions.pop(session, None)  # Taken out, so that one pass cannot sign in twice.
        outcome = await run_in_threadpool(call, "GET", f"attempts/{attempt_id}") if attempt_id else {}
        if not outcome.get("live"):
            raise HTTPException(403, "We could not confirm that it is you.")
        face = base64.b64decode(outcome["result"]["image"])
        # The face is live, but may be anyone's. Sign nobody in until your face matcher has found that `face`,
        # and no other image, shows outcome["subject"].
        return {
            "detail": f"Live. A face matcher would now compare {len(face)} bytes of PNG with your record."
        }

    return app
