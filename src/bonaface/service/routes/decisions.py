"""Judging a presentation for a caller who has the key."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request

from bonaface.results import Result
from bonaface.service.bodies import documented
from bonaface.service.replies import Capabilities, Decision
from bonaface.service.state import Name, Service, State
from bonaface.service.uploads import Upload

router = APIRouter(tags=["decisions"])

ONE_PRESENTATION = documented("One image or video, or several images that are the frames of one clip.")
type WithImage = Annotated[bool, Query(description="Return the judged face, for a face matcher.")]


def announce(
    service: State, kind: str, name: str | None, upload: Upload, result: Result, image: bool
) -> Decision:
    """Log a decision, and make its reply."""
    service.metrics.decided(kind, name, result)
    return Decision.of(replace(result, media=upload.label), image=image)


@router.post("/subjects/{name:path}/verify", openapi_extra=ONE_PRESENTATION)
async def verify(name: Name, request: Request, service: Service, image: WithImage = False) -> Decision:
    """Judge whether an enrolled person's face is live. Who it shows is not checked."""

    def work(upload: Upload) -> Decision:
        result = service.judge(name, upload.presentation())
        return announce(service, "verify", name, upload, result, image)

    return await service.process(service.judging, request, work)


@router.post("/check", openapi_extra=ONE_PRESENTATION)
async def check(request: Request, service: Service, image: WithImage = False) -> Decision:
    """Judge anyone's face. With nobody enrolled, it needs the MiniFASNet pair."""

    def work(upload: Upload) -> Decision:
        return announce(service, "check", None, upload, service.judge(None, upload.presentation()), image)

    return await service.process(service.judging, request, work)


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
    return Capabilities(check=service.can_check())
