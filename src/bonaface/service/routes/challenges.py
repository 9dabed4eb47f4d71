"""A challenge over a WebSocket: frames come in, and prompts go out. docs/service.md has the messages."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from fastapi import APIRouter, HTTPException, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, TypeAdapter, ValidationError

from bonaface.attempts import Case, ChallengeOptions, UnknownAttemptError
from bonaface.errors import BonafaceError, InputError
from bonaface.names import clean_name
from bonaface.results import Result
from bonaface.service.monitoring import log
from bonaface.service.problems import as_refusal
from bonaface.service.replies import Decision, Prompt, Receipt, Refusal
from bonaface.service.routes.browser import hide_duration, log_lock
from bonaface.service.state import State, unauthorised
from bonaface.service.streaming import Arrival, FrameStream, next_message, require_small_jpeg
from bonaface.visible.live.challenge import Challenge
from bonaface.visible.live.prompts import MOVES

router = APIRouter()

MAX_OPENING = 4000  # characters


class WithToken(BaseModel, extra="forbid"):
    """A browser chooses nothing: the moves and the pace are those of its attempt."""

    token: str


class WithKey(BaseModel, extra="forbid"):
    """As with /verify and /check, there is no attempt and no lock, and the reply is the decision itself."""

    key: str
    subject: str | None = None
    identify: bool = False
    moves: tuple[str, ...] = MOVES
    pace: float = 1


OPENING: TypeAdapter[WithToken | WithKey] = TypeAdapter(WithToken | WithKey)


@router.websocket("/challenges")
async def take_challenge(socket: WebSocket) -> None:
    service: State = socket.app.state.service
    start, status = time.perf_counter(), 500
    try:
        await socket.accept()
        kind, reply = await _answer(service, socket)
        status = reply.status if isinstance(reply, Refusal) else 200
        await socket.send_json({"type": kind, **reply.model_dump(mode="json")})
        await socket.close()
    except WebSocketDisconnect:
        status = 499  # As nginx counts a client that has gone.
    finally:
        service.metrics.answered("take_challenge", status, time.perf_counter() - start)


async def _answer(service: State, socket: WebSocket) -> tuple[str, BaseModel]:
    """The last message, and its type."""
    try:
        opening = await _read_opening(socket, service.config.challenges.silence)
        _require_origin(service, socket)  # Only now, or a client could find it closed before hearing why.
        if isinstance(opening, WithKey):
            return "decision", await _with_key(service, socket, opening)
        return "receipt", await _with_token(service, socket, opening.token)
    except UnknownAttemptError as error:
        return "refusal", Refusal(status=401, detail=str(error))
    except (HTTPException, BonafaceError, OSError) as error:
        return "refusal", as_refusal(error)


def _require_origin(service: State, socket: WebSocket) -> None:
    """Browsers apply no CORS to a WebSocket. Other clients name no origin."""
    origin = socket.headers.get("origin")
    if origin is None or origin in service.config.origins:
        return
    with suppress(ValueError):
        if urlsplit(origin).netloc == socket.headers.get("host", "").lower() != "":
            return
    raise HTTPException(
        403, "this page's origin may not call; name it with --allow-origin, or have the proxy pass on Host"
    )


async def _read_opening(socket: WebSocket, seconds: float) -> WithToken | WithKey:
    try:
        async with asyncio.timeout(seconds):
            message = await next_message(socket)
    except TimeoutError:
        raise HTTPException(408, f"no token arrived within {seconds:g} seconds") from None
    if isinstance(message, str) and len(message) <= MAX_OPENING:
        with suppress(ValidationError):
            return OPENING.validate_json(message)
    raise InputError('the first message must be the text {"token": "TOKEN"}, with no other field')


async def _with_key(service: State, socket: WebSocket, opening: WithKey) -> Decision:
    if not service.is_key(opening.key):
        raise unauthorised("the API key is wrong")
    case = Case(None if opening.subject is None else clean_name(opening.subject), identify=opening.identify)
    options, pool, frames = (
        ChallengeOptions(opening.moves, opening.pace),
        service.challenging,
        hashlib.sha256(),
    )
    if case.identify:
        await run_in_threadpool(service.require_matcher)
    with pool.place():
        challenge = await pool.run(partial(service.challenge, case, options))
        try:
            await _converse(service, socket, challenge, options, frames.update)
        finally:
            if (result := challenge.result) is not None:
                await pool.run(partial(service.record, "challenge", case, result, frames.hexdigest()))
        return await pool.run(lambda: Decision.of(challenge.finish(), case.reference, image=True))


async def _with_token(service: State, socket: WebSocket, token: str) -> Receipt:
    attempts, pool, frames, begun = service.attempts, service.challenging, hashlib.sha256(), False
    challenge: Challenge | None = None

    async def begin() -> None:
        nonlocal begun
        await run_in_threadpool(attempts.begin_challenge, token)
        begun = True

    def settle() -> None:
        recorded = None
        try:
            if challenge is None or challenge.result is None:
                log("challenge_stopped", reference=case.reference, subject=case.subject, begun=begun)
            else:
                service.record("challenge", case, challenge.result, frames.hexdigest(), begun=begun)
                recorded = challenge.result
        finally:
            log_lock(case, attempts.settle_challenge(token, recorded, begun=begun))

    await run_in_threadpool(attempts.require_pending, token, challenge=True)
    with pool.place():  # The place comes first, so that overload spends no token.
        case, options = await run_in_threadpool(
            attempts.claim_challenge, token, service.config.challenges.seconds
        )
        try:
            challenge = await pool.run(partial(service.challenge, case, options))
            judging_since = await _converse(service, socket, challenge, options, frames.update, begin)
        finally:
            await run_in_threadpool(settle)
    await hide_duration(judging_since)
    return Receipt.of(challenge.finish())


async def _send_prompt(socket: WebSocket, prompt: Prompt, seconds: float) -> None:
    """A client that has stopped reading must not hold its place, so it is taken to have gone."""
    try:
        async with asyncio.timeout(seconds):
            await socket.send_json({"type": "prompt", **prompt.model_dump()})
    except TimeoutError:
        raise WebSocketDisconnect from None


async def _converse(
    service: State,
    socket: WebSocket,
    challenge: Challenge,
    options: ChallengeOptions,
    note: Callable[[bytes], None],
    begin: Callable[[], Awaitable[None]] | None = None,
) -> float:
    """Prompt until there is a result, and return when the work on the last frame started.

    `note` gets each frame that is taken up, and `begin` is awaited before the first move is revealed. Nothing is sent
    after the last frame, since the time of any message would tell how long the judging took.
    """
    limits, received = service.config.challenges, 0
    frames = FrameStream(socket, limits, limits.seconds / options.pace)

    def push(frame: Arrival) -> Result | None:
        require_small_jpeg(frame.jpeg, limits.frame_pixels)
        note(frame.jpeg)
        return challenge.push(frame.jpeg, frame.seconds)

    try:
        async with frames.reading():
            while True:
                await _send_prompt(socket, Prompt.of(challenge, received), limits.silence)
                frame = await frames.newest()
                start, received = time.monotonic(), frame.number
                if await service.challenging.run(partial(push, frame)) is not None:
                    return start
                if challenge.begun and begin is not None:
                    await begin()
                    begin = None
    except WebSocketDisconnect:
        await service.challenging.run(challenge.finish)
        raise
    except HTTPException, BonafaceError:
        # It counts as a failure, so it must leave a decision to review.
        if challenge.begun and begin is None:
            await service.challenging.run(challenge.finish)
        raise
