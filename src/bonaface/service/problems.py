"""The one place where a fault becomes an HTTP status."""

import logging

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from bonaface.attempts import LockedError, UnknownAttemptError, UsedAttemptError, WrongKindError
from bonaface.errors import BonafaceError, EnrolmentError, InputError, UnknownSubjectError
from bonaface.service.monitoring import log
from bonaface.service.replies import Refusal, advice

CALLERS_FAULTS = {
    UnknownSubjectError: 404,
    UnknownAttemptError: 404,
    UsedAttemptError: 409,
    WrongKindError: 409,
    InputError: 422,
    LockedError: 429,
}


def handle_faults(app: FastAPI) -> None:
    app.exception_handler(RequestValidationError)(_invalid_parameter)
    app.exception_handler(BonafaceError)(_fault)
    app.exception_handler(OSError)(_fault)


async def _invalid_parameter(request: Request, error: RequestValidationError) -> JSONResponse:
    detail = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
    return JSONResponse({"detail": detail}, 422)


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, HTTPException):
        wait = (error.headers or {}).get("Retry-After")
        return Refusal(status=error.status_code, detail=error.detail, retry_after=int(wait) if wait else None)
    status = next((status for kind, status in CALLERS_FAULTS.items() if isinstance(error, kind)), None)
    if status is None:
        # The cause names hosts and paths, which are not for a browser's eyes.
        log("fault", logging.ERROR, cause=str(error))
        detail = "the server cannot use its store, its disk or a model; its log has the cause"
        return Refusal(status=503, detail=detail, retry_after=5)
    seconds = error.seconds if isinstance(error, LockedError) else None
    return Refusal(status=status, detail=str(error), retry_after=seconds)


async def _fault(request: Request, error: Exception) -> JSONResponse:
    refusal = as_refusal(error)
    reasons = (
        {"reasons": error.reasons, "advice": advice(error.reasons)}
        if isinstance(error, EnrolmentError)
        else {}
    )
    headers = None if refusal.retry_after is None else {"Retry-After": str(refusal.retry_after)}
    return JSONResponse({"detail": refusal.detail, **reasons}, refusal.status, headers)
