"""Attempts, as the integrator's server sees them."""

from dataclasses import asdict
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, HTTPException, Path, Query, Request
from fastapi.concurrency import run_in_threadpool

from bonaface.attempts import ChallengeOptions, Photo, subject_of
from bonaface.errors import InputError
from bonaface.service.bodies import PHOTO, declared_size, documented
from bonaface.service.monitoring import log
from bonaface.service.replies import Decision, Lock, Outcome, Ticket
from bonaface.service.state import Name, Service, State, decoded
from bonaface.store.attempts import Applicant, Claimant
from bonaface.visible.live.prompts import MAX_PACE, MIN_PACE, MOVES

router = APIRouter(tags=["attempts"])


async def _applicant(
    applicant: Annotated[str, Path(description="An id that you choose, such as an application's.")],
) -> Applicant:
    return Applicant.of(decoded(applicant, "stranger's id"))


type Stranger = Annotated[Applicant, Depends(_applicant)]


async def _options(
    challenge: Annotated[bool, Query(description="If false, the browser uploads a capture instead.")] = True,
    moves: Annotated[
        list[str] | None,
        Query(description=f"Those that may be asked for, of {', '.join(MOVES)}. By default, all."),
    ] = None,
    pace: Annotated[
        float | None, Query(ge=MIN_PACE, le=MAX_PACE, description="0.5 gives twice the time for each move.")
    ] = None,
) -> ChallengeOptions | None:
    if not challenge:
        if moves is not None or pace is not None:
            raise InputError("moves and pace belong to a challenge, so they cannot go with challenge=false")
        return None
    chosen = MOVES if moves is None else tuple(dict.fromkeys(",".join(moves).split(",")))
    if not set(chosen) <= set(MOVES):
        raise InputError(f"moves is some of {', '.join(MOVES)}, with commas between them")
    return ChallengeOptions(chosen, pace or 1)


OPTIONS = {"challenge", "moves", "pace"}
type Options = Annotated[ChallengeOptions | None, Depends(_options)]
type Match = Annotated[
    Literal["photo", "anyone"] | None,
    Query(
        description="With a matcher, whose face it must be: the one in the body's `photo`, or any subject's."
    ),
]
IDENTITY_PHOTO = documented(
    "With `match=photo`, the identity photo. Only its embedding is kept.", takes=(PHOTO,)
)


def _require_only(request: Request, options: set[str], *, body: bool = False) -> None:
    """What is passed over could be a request to match, and the face would then be `live` without its comparison."""
    if unknown := sorted(request.query_params.keys() - options):
        raise InputError(f"this route takes {', '.join(sorted(options))}, and not {unknown[0][:40]!r}")
    if not body and ((declared_size(request) or 0) > len("{}") or "transfer-encoding" in request.headers):
        raise InputError("an attempt takes a body only for an applicant, with match=photo")


def _create(
    service: State,
    who: Claimant,
    options: ChallengeOptions | None,
    photo: Photo | None = None,
    identify: bool = False,
) -> Ticket:
    ticket = service.attempts.create(who, options, photo=photo, identify=identify)
    log("attempt_created", reference=ticket.reference, subject=ticket.subject, challenge=ticket.challenge)
    return Ticket(**asdict(ticket))


def _unlock(service: State, who: Claimant) -> None:
    service.attempts.unlock(who)
    log("unlocked", subject=subject_of(who))


@router.post("/subjects/{name:path}/attempts", status_code=201)
def create_attempt(name: Name, request: Request, service: Service, options: Options) -> Ticket:
    """Let a browser take one challenge as this person, soon, at the WebSocket `/v1/challenges`.

    A locked subject gets 429, and one who needs a capture 409.
    """
    service.require_safe_recipe()
    _require_only(request, OPTIONS)
    if service.verifier.subject(name).needs_capture:
        raise HTTPException(409, f"{name!r} was enrolled before the matcher, and must enrol a new capture")
    return _create(service, name, options)


@router.post("/applicants/{applicant:path}/attempts", status_code=201, openapi_extra=IDENTITY_PHOTO)
async def create_applicant_attempt(
    applicant: Stranger, request: Request, service: Service, options: Options, match: Match = None
) -> Ticket:
    """The same for someone who gives no name, and is judged as `check` or `identify` does. Each id has its own lock."""

    def create(photo: Photo | None = None) -> Ticket:
        if match:
            service.require_matcher()
        if options is None:  # A challenge is evidence enough by itself.
            service.require_checkable()
        service.require_safe_recipe()
        return _create(service, applicant, options, photo, match == "anyone")

    _require_only(request, {*OPTIONS, "match"}, body=match == "photo")
    if match == "photo":
        return await service.process(
            service.judging, request, lambda upload: create(service.photo(upload.files[0])), takes=(PHOTO,)
        )
    return await run_in_threadpool(create)


@router.post("/outcomes")
def read_outcome(
    attempt_id: Annotated[
        str, Header(description="The ticket's `id`. It is a secret, so it stays out of the URL.")
    ],
    service: Service,
) -> Outcome:
    """How an attempt stands, until it expires. Act on it only if it is `live` and not `read_before`."""
    attempt = service.attempts.read(attempt_id)
    result, subject = attempt.result, attempt.subject
    if result is not None:
        log("outcome_read", reference=attempt.reference, read_before=attempt.read_before)
    decision = None if result is None else Decision.of(result, attempt.reference, image=True)
    subject = result.subject if result and subject is None else subject
    return Outcome.model_validate(
        vars(attempt) | {"subject": subject, "live": bool(result), "result": decision}
    )


# Not under /subjects, where a name that ends in "/lock" could not be told from another person's lock.
@router.get("/locks/{name:path}")
def read_lock(name: Name, service: Service) -> Lock:
    return Lock(**asdict(service.attempts.lock(name)))


@router.delete("/locks/{name:path}", status_code=204)
def unlock(name: Name, service: Service) -> None:
    """Forget a person's failed attempts."""
    _unlock(service, name)


@router.get("/applicants/{applicant:path}/lock")
def read_applicant_lock(applicant: Stranger, service: Service) -> Lock:
    return Lock(**asdict(service.attempts.lock(applicant)))


@router.delete("/applicants/{applicant:path}/lock", status_code=204)
def unlock_applicant(applicant: Stranger, service: Service) -> None:
    """Forget an applicant's failed attempts."""
    _unlock(service, applicant)
