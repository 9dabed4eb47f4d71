"""Attempts, as the integrator's server sees them."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query

from bonaface.attempts import ChallengeOptions, digest, subject_of
from bonaface.errors import InputError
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


type Options = Annotated[ChallengeOptions | None, Depends(_options)]


def _create(service: State, who: Claimant, options: ChallengeOptions | None) -> Ticket:
    service.require_safe_recipe()
    ticket = service.attempts.create(who, options)
    log("attempt_created", subject=ticket.subject, attempt=digest(ticket.token), challenge=ticket.challenge)
    return Ticket(**asdict(ticket))


def _unlock(service: State, who: Claimant) -> None:
    service.attempts.unlock(who)
    log("unlocked", subject=subject_of(who))


@router.post("/subjects/{name:path}/attempts", status_code=201)
def create_attempt(name: Name, service: Service, options: Options) -> Ticket:
    """Let a browser take one challenge as this person, soon, at the WebSocket `/v1/challenges`.

    A locked subject gets 429.
    """
    return _create(service, name, options)


@router.post("/applicants/{applicant:path}/attempts", status_code=201)
def create_applicant_attempt(applicant: Stranger, service: Service, options: Options) -> Ticket:
    """The same for someone who is not enrolled, and is judged as `check` does. Each id has a lock of its own."""
    if options is None:  # A challenge is evidence enough by itself.
        service.require_checkable()
    return _create(service, applicant, options)


@router.get("/attempts/{attempt_id}")
def read_outcome(attempt_id: str, service: Service) -> Outcome:
    """The verdict and the judged face, until the attempt expires."""
    attempt = service.attempts.read(attempt_id)
    decision = None if attempt.result is None else Decision.of(attempt.result, image=True)
    return Outcome.model_validate(vars(attempt) | {"live": bool(attempt.result), "result": decision})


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
