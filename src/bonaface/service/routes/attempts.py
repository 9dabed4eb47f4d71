"""Attempts, as the integrator's server sees them."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Depends, Path

from bonaface.attempts import digest, subject_of
from bonaface.service.monitoring import log
from bonaface.service.replies import Decision, Lock, Outcome, Ticket
from bonaface.service.state import Name, Service, State, decoded
from bonaface.store.attempts import Applicant, Claimant

router = APIRouter(tags=["attempts"])


async def _applicant(
    applicant: Annotated[str, Path(description="An id that you choose, such as an application's.")],
) -> Applicant:
    return Applicant.of(decoded(applicant, "stranger's id"))


type Stranger = Annotated[Applicant, Depends(_applicant)]


def _create(service: State, who: Claimant) -> Ticket:
    service.require_safe_recipe()
    ticket = service.attempts.create(who)
    log("attempt_created", subject=ticket.subject, attempt=digest(ticket.token))
    return Ticket(**asdict(ticket))


def _unlock(service: State, who: Claimant) -> None:
    service.attempts.unlock(who)
    log("unlocked", subject=subject_of(who))


@router.post("/subjects/{name:path}/attempts", status_code=201)
def create_attempt(name: Name, service: Service) -> Ticket:
    """Let a browser submit one capture of this person, soon. A locked subject gets 429."""
    return _create(service, name)


@router.post("/applicants/{applicant:path}/attempts", status_code=201)
def create_applicant_attempt(applicant: Stranger, service: Service) -> Ticket:
    """The same for someone who is not enrolled, and is judged as `check` does. Each id has a lock of its own."""
    service.require_checkable()
    return _create(service, applicant)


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
