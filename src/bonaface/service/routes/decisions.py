"""Judging a presentation for a caller who has the key."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request

from bonaface.attempts import Case
from bonaface.results import Result
from bonaface.service.bodies import MEDIA, PHOTO, documented
from bonaface.service.replies import Capabilities, Decision
from bonaface.service.state import Name, Service, State
from bonaface.service.uploads import Upload, sha256

router = APIRouter(tags=["decisions"])

PRESENTATION = "One image or video, or several images that are the frames of one clip."
ONE_PRESENTATION = documented(PRESENTATION)
type WithImage = Annotated[
    bool, Query(description="Return the face of a `live` result, for your own matcher.")
]


def announce(
    service: State, kind: str, case: Case | None, upload: Upload, result: Result, image: bool
) -> Decision:
    """Record a decision, and make its reply."""
    case, result = case or Case(), replace(result, media=upload.label)
    service.record(kind, case, result, sha256(*upload.files))
    return Decision.of(result, case.reference, image=image)


def _decide(service: State, kind: str, case: Case, image: bool, upload: Upload) -> Decision:
    if upload.photo is not None:
        case = replace(case, photo=service.photo(upload.photo))
    return announce(service, kind, case, upload, service.judge(case, upload.presentation()), image)


@router.post("/subjects/{name:path}/verify", openapi_extra=ONE_PRESENTATION)
async def verify(name: Name, request: Request, service: Service, image: WithImage = False) -> Decision:
    """Judge whether a face is live and, if there is a matcher, whether it is this person's."""
    return await service.process(
        service.judging, request, partial(_decide, service, "verify", Case(name), image)
    )


@router.post("/identify", openapi_extra=ONE_PRESENTATION)
async def identify(request: Request, service: Service, image: WithImage = False) -> Decision:
    """With a matcher: find which enrolled person a face shows, and judge it as `verify` would."""

    def work(upload: Upload) -> Decision:
        service.require_matcher()
        return _decide(service, "identify", Case(identify=True), image, upload)

    return await service.process(service.judging, request, work)


@router.post("/check", openapi_extra=documented(f"{PRESENTATION} `photo` is optional.", takes=(MEDIA, PHOTO)))
async def check(request: Request, service: Service, image: WithImage = False) -> Decision:
    """Judge anyone's face. With nobody enrolled, it needs the MiniFASNet pair.

    With a matcher and an identity `photo`, it is `live` only for the person in that photo.
    """
    work = partial(_decide, service, "check", Case(), image)
    return await service.process(service.judging, request, work, takes=(MEDIA, PHOTO))


@router.post("/check/faces", openapi_extra=documented("One picture, which may show many people."))
async def check_faces(request: Request, service: Service, image: WithImage = False) -> list[Decision]:
    """Judge each face of a picture, from left to right. The list is empty if there is none."""

    def work(upload: Upload) -> list[Decision]:
        with service.checking():
            results = service.verifier.check_faces(upload.picture())
        return [announce(service, "check", None, upload, result, image) for result in results]

    return await service.process(service.judging, request, work)


@router.get("/capabilities")
def capabilities(service: Service) -> Capabilities:
    """What can be asked of this store, before anyone is recorded for nothing."""
    matcher, days = service.verifier.matcher, service.config.keep_days
    return Capabilities(check=service.can_check(), matcher=matcher.name if matcher else None, keep_days=days)
