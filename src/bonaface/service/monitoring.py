"""What an operator sees: Prometheus metrics, and a JSON line for each decision and each change."""

import json
import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bonaface.service.pools import WorkerPool
from bonaface.service.replies import Account

logger = logging.getLogger("bonaface.service")

BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


def _line(event: str, **fields: object) -> str:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    return json.dumps({"time": now, "event": event, **fields})


def log(event: str, level: int = logging.INFO, **fields: object) -> None:
    logger.log(level, "%s", _line(event, **fields))


class _JsonLines(logging.Formatter):
    """The service's own messages are JSON already, and the library's are sentences."""

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        return message if record.name == logger.name else _line(record.levelname.lower(), message=message)


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    """Write the service's events and the library's warnings to standard error, each as a line of JSON."""
    library, handler, level = logging.getLogger("bonaface"), logging.StreamHandler(), logger.level
    handler.setFormatter(_JsonLines())
    library.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        library.removeHandler(handler)
        logger.setLevel(level)


class Metrics:
    """No label holds anything that a caller chose, so they name nobody and their number is fixed."""

    def __init__(self, pools: Iterable[WorkerPool]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "bonaface_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "bonaface_request_seconds", "Time to answer.", ["route"], buckets=BUCKETS, registry=registry
        )
        self._decisions = Counter(
            "bonaface_decisions", "Presentations judged.", ["kind", "verdict"], registry=registry
        )
        taken = Gauge("bonaface_in_progress", "Requests at work or waiting.", ["pool"], registry=registry)
        for pool in pools:
            taken.labels(pool.name).set_function(lambda pool=pool: pool.taken)  # type: ignore[misc]

    def answered(self, route: str, status: int, seconds: float) -> None:
        self.requests.labels(route, status).inc()
        self.seconds.labels(route).observe(seconds)

    def decided(self, account: Account, **fields: object) -> None:
        """Count a decision, and log it. An applicant's id stays out of the log, where nothing could erase it."""
        result = account.result
        self._decisions.labels(account.kind, result.verdict).inc()
        log(
            "decision",
            logging.INFO,
            reference=result.reference,
            kind=account.kind,
            subject=account.subject,
            **result.model_dump(include={"verdict", "score", "threshold", "reasons", "similarity"}),
            recognised=result.subject,
            **account.model_dump(include={"media_sha256", "photo_sha256"}),
            **account.made_by.model_dump(mode="json"),
            **fields,
        )


class Measured:
    """Middleware that counts and times requests, by the name of their route."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting_status)
        finally:
            route = getattr(scope.get("endpoint"), "__name__", "other")
            self._metrics.answered(route, status, time.perf_counter() - start)
