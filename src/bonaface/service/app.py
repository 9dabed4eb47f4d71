"""The ASGI application."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.telemetry import TelemetryConfig
from fastapi_offline import FastAPIOffline

from bonaface.attempts import Attempts
from bonaface.errors import StoreError
from bonaface.service.config import ServiceConfig
from bonaface.service.monitoring import Measured, log
from bonaface.service.problems import handle_faults
from bonaface.service.replies import Problem
from bonaface.service.routes import (
    attempts,
    browser,
    challenges,
    decisions,
    operations,
    page,
    subjects,
    trail,
    tuning,
)
from bonaface.service.state import State, require_key
from bonaface.visible.verifier import Verifier

SWEEP_SECONDS = 5
# FastAPI reports to any OpenTelemetry that the host has set up, and a URL can hold a name or an applicant's id.
NO_TELEMETRY: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
DESCRIPTION = """\
Tells a live face from a print or a screen. With a matcher, it also checks whose face it is.

Routes under `/v1` need `Authorization: Bearer KEY`, except that those for the browser take an attempt's token.
A challenge streams its frames to the WebSocket `/v1/challenges`, which `/capture.js` does for a page.
"""
PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request is refused"},
    503: {"model": Problem, "description": "Overloaded, or the store is unavailable"},
}


def create_app(verifier: Verifier, config: ServiceConfig, extra: Sequence[APIRouter] = ()) -> FastAPI:
    """Serve a verifier's store, which is made if need be. `extra` routes go under /v1, and need the key."""
    service = State(verifier, config)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(_keep_sweeping(service.attempts))
        yield
        sweeper.cancel()
        for pool in service.pools:
            pool.close()

    app = FastAPIOffline(
        title="bonaface",
        version=version("bonaface"),
        description=DESCRIPTION,
        lifespan=lifespan,
        redirect_slashes=False,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # The default is a badge from another host.
        telemetry=NO_TELEMETRY,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for router in (decisions.router, *extra, subjects.router, attempts.router, trail.router, tuning.router):
        app.include_router(router, prefix="/v1", dependencies=[Depends(require_key)], responses=PROBLEMS)
    app.include_router(browser.router, prefix="/v1", responses=PROBLEMS)
    app.include_router(challenges.router, prefix="/v1")
    app.include_router(operations.router)
    app.include_router(page.router)
    handle_faults(app)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=config.origins,
        allow_methods=["GET", "POST", "PUT", "DELETE"],
        allow_headers=["Authorization"],
        expose_headers=["Retry-After"],
    )
    app.add_middleware(Measured, metrics=service.metrics)
    return app


async def _keep_sweeping(expiring: Attempts) -> None:
    while True:
        try:
            await asyncio.to_thread(expiring.sweep)
        except StoreError as error:
            log("fault", logging.ERROR, cause=str(error))
        await asyncio.sleep(SWEEP_SECONDS)
