"""Reviewing and erasing the decisions that are kept."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query

from bonaface.service.monitoring import log
from bonaface.service.replies import Kept
from bonaface.service.routes.attempts import Stranger
from bonaface.service.state import Service, decoded
from bonaface.store.attempts import Applicant, Claimant
from bonaface.store.trail import Selection

router = APIRouter(tags=["trail"])

REFERENCE = "^[0-9a-f]+$"
UNKNOWN = "no decision with that reference is kept"
type Reference = Annotated[str, Path(pattern=REFERENCE)]


@router.get("/decisions")
def list_decisions(
    service: Service,
    subject: Annotated[str | None, Query(description="Only where they were claimed or identified.")] = None,
    applicant: Annotated[str | None, Query(description="Only this applicant's.")] = None,
    refused: Annotated[bool, Query(description="Only those that were not `live`.")] = False,
    before: Annotated[
        str | None, Query(pattern=REFERENCE, description="The last reference of a page.")
    ] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    faces: Annotated[bool, Query(description="Include each one's face.")] = False,
) -> list[Kept]:
    """The decisions that were kept under `--keep-days`, the latest first."""
    owners: list[Claimant] = [] if subject is None else [decoded(subject)]
    owners += [] if applicant is None else [Applicant.of(applicant)]
    if before is not None and not service.trail.read(Selection(before), 1, faces=False):
        raise HTTPException(404, f"{UNKNOWN}, so it cannot mark a page; list from the start again")
    found = service.trail.read(Selection(owners=owners, refused=refused, before=before), limit, faces=faces)
    if shown := [one.reference for one in found if one.face]:
        log("faces_shown", references=shown)
    return found


@router.get("/decisions/{reference}")
def show_decision(reference: Reference, service: Service) -> Kept:
    """One kept decision, with its face."""
    if not (found := service.trail.read(Selection(reference), 1, faces=True)):
        raise HTTPException(404, UNKNOWN)
    if found[0].face:
        log("faces_shown", references=[reference])
    return found[0]


@router.delete("/decisions/{reference}", status_code=204)
def erase_decision(reference: Reference, service: Service) -> None:
    if not service.trail.erase(reference):
        raise HTTPException(404, UNKNOWN)
    log("decision_erased", reference=reference)


@router.delete("/applicants/{applicant:path}/decisions", status_code=204)
def erase_applicant(applicant: Stranger, service: Service) -> None:
    """Erase an applicant's kept decisions and attempts. Their lock runs its course."""
    log("applicant_erased", decisions=service.trail.erase_applicant(applicant))
