"""The two HTTP routes that an attempt's token opens."""

import asyncio
import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from bonaface.attempts import Case, Lock, UnknownAttemptError
from bonaface.results import Result
from bonaface.service.bodies import declared_size, documented, require_within
from bonaface.service.config import MEGABYTE
from bonaface.service.monitoring import log
from bonaface.service.replies import Guidance, Receipt
from bonaface.service.routes.decisions import ONE_PRESENTATION
from bonaface.service.state import Secret, Service, State, unauthorised
from bonaface.service.uploads import Upload, sha256

router = APIRouter(tags=["browser"])

MAX_PREVIEW = 2 * MEGABYTE
# Costly cues run only for a face near the threshold, so the time of a reply would tell how near it came.
REPLY_STEP_SECONDS = 0.5


async def hide_duration(start: float) -> None:
    """Wait until a whole number of steps has passed since this time on the monotonic clock."""
    await asyncio.sleep(-(time.monotonic() - start) % REPLY_STEP_SECONDS)


def log_lock(case: Case, lock: Lock | None) -> None:
    if lock and lock.until:
        until = datetime.fromtimestamp(lock.until, UTC).isoformat(timespec="seconds")
        log("locked", reference=case.reference, subject=case.subject, failures=lock.failures, until=until)


async def _require_token(service: State, token: str, challenge: bool | None = None) -> None:
    try:
        await run_in_threadpool(service.attempts.require_pending, token, challenge=challenge)
    except UnknownAttemptError as error:
        raise unauthorised(str(error)) from error


@router.post("/guidance", openapi_extra=documented("One frame of the preview, of at most 2 MB."))
async def guide(request: Request, service: Service, secret: Secret) -> Guidance:
    """Say what the person should change before a capture. It takes the key, or an unused attempt's token.

    It never reports `framed`, which would coach whoever holds a screen.
    """
    if not service.is_key(secret):
        await _require_token(service, secret)

    def work(upload: Upload) -> Guidance:
        fault = service.verifier.guide(upload.presentation())
        return Guidance(ready=fault is None, reason=fault, advice=None if fault is None else fault.advice)

    return await service.process(service.guiding, request, work, MAX_PREVIEW)


@router.post("/submissions", openapi_extra=ONE_PRESENTATION)
async def submit(request: Request, service: Service, token: Secret) -> Receipt:
    """Spend an attempt that was created with `challenge=false`. The bearer is its token, not the key.

    A capture that cannot be read spends the token, but is no failure. A refusal for overload, a lock or a declared
    size spends nothing. The attempt counts as a failure while it is judged, and stays one if the server dies.
    """
    result, start = None, 0.0
    await _require_token(service, token, challenge=False)
    require_within(service.config.max_upload, declared_size(request))

    def work(case: Case, upload: Upload) -> Result:
        nonlocal start
        start = time.monotonic()
        result = replace(service.judge(case, upload.presentation()), media=upload.label)
        service.record("attempt", case, result, sha256(*upload.files))
        return result

    # The place comes first, so that overload spends no token. The claim comes before the upload, so that one
    # token cannot fill the queue with slow uploads.
    with service.judging.place():
        case = await run_in_threadpool(service.attempts.claim, token)
        try:
            result = await service.process_in_place(service.judging, request, partial(work, case))
        finally:
            if result is None:
                log("submission_unusable", reference=case.reference, subject=case.subject)
            log_lock(case, await run_in_threadpool(service.attempts.settle, token, result))
    await hide_duration(start)
    return Receipt.of(result)
