"""Attempts, as the integrator's server sees them."""

from dataclasses import asdict

from fastapi import APIRouter

from bonaface.attempts import digest
from bonaface.service.monitoring import log
from bonaface.service.replies import Decision, Lock, Outcome, Ticket
from bonaface.service.state import Name, Service

router = APIRouter(tags=["attempts"])


@router.post("/subjects/{name:path}/attempts", status_code=201)
def create_attempt(name: Name, service: Service) -> Ticket:
    """Let a browser submit one capture of this person, soon. A locked subject gets 429."""
    ticket = service.attempts.create(name)
    log("attempt_created", subject=name, attempt=digest(ticket.token))
    return Ticket(**asdict(ticket))


@router.get("/attempts/{attempt_id}")
def read_outcome(attempt_id: str, service: Service) -> Outcome:
    """The verdict and the judged face, until the attempt expires."""
    outcome = service.attempts.outcome(attempt_id)
    decision = None if outcome.result is None else Decision.of(outcome.result, image=True)
    return Outcome.model_validate(vars(outcome) | {"live": bool(outcome.result), "result": decision})


# Not under /subjects, where a name that ends in "/lock" could not be told from another person's lock.
@router.get("/locks/{name:path}")
def read_lock(name: Name, service: Service) -> Lock:
    return Lock(**asdict(service.attempts.lock(name)))


@router.delete("/locks/{name:path}", status_code=204)
def unlock(name: Name, service: Service) -> None:
    """Forget a person's failed attempts."""
    service.attempts.unlock(name)
    log("unlocked", subject=name)
