"""Enrolling, listing and removing people."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from bonaface.service.bodies import documented
from bonaface.service.monitoring import log
from bonaface.service.replies import Enrolled, Subject
from bonaface.service.state import Name, Service
from bonaface.service.uploads import Upload

router = APIRouter(prefix="/subjects", tags=["subjects"])

type Clip = Annotated[bool, Query(description="The files are the frames of one clip, in order.")]
type Force = Annotated[bool, Query(description="Enrol a capture although it looks like a print or a screen.")]
type Only = Annotated[str | None, Query(description="Remove only the enrolment with this id.")]


@router.post(
    "/{name:path}/enrollments", status_code=201, openapi_extra=documented("Genuine images or videos.")
)
async def enroll(
    name: Name, request: Request, service: Service, clip: Clip = False, force: Force = False
) -> Enrolled:
    """Learn a person, or add a condition such as another room. If any file is refused, nothing is stored."""

    def work(upload: Upload) -> Enrolled:
        service.require_safe_recipe()
        enrolled = service.verifier.enroll(name, *upload.presentations(clip=clip), force=force)
        log("enrolled", subject=name, added=enrolled.added, flagged=enrolled.subject.flagged)
        return Enrolled.of(enrolled.subject, added=enrolled.added)

    return await service.process(service.learning, request, work)


@router.get("")
def list_subjects(service: Service) -> list[Subject]:
    return [Subject.of(subject) for subject in service.verifier.subjects()]


@router.get("/{name:path}")
def show_subject(name: Name, service: Service) -> Subject:
    return Subject.of(service.verifier.subject(name))


@router.delete("/{name:path}", status_code=204)
def remove_subject(name: Name, service: Service, enrollment: Only = None) -> None:
    """Erase a person from the store and its models, with their attempts and kept decisions."""
    service.verifier.remove(name, enrollment)
    log("removed", subject=name, enrollment=enrollment)
