"""Teaching attacks, forgetting what was learned, and setting the threshold."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query, Request

from bonaface.errors import InputError
from bonaface.service.bodies import documented
from bonaface.service.monitoring import log
from bonaface.service.replies import Taught
from bonaface.service.routes.subjects import Clip
from bonaface.service.state import Name, Service, decoded
from bonaface.service.uploads import Upload
from bonaface.visible.enrolling.calibration import Calibration

router = APIRouter(tags=["tuning"])

SUBJECTS = "Whose each file is, in the same order. Without it, files are judged as `check` does."
type Shows = Annotated[
    str | None, Query(description="The enrolled person whom they show, to be erased with them.")
]


@router.post(
    "/lessons/{attack_type:path}", status_code=201, openapi_extra=documented("Images or videos of attacks.")
)
async def teach(
    attack_type: str, request: Request, service: Service, clip: Clip = False, shows: Shows = None
) -> Taught:
    """Refine every model with presentations that are known attacks."""
    attack_type = decoded(attack_type, "type of attack")

    def work(upload: Upload) -> Taught:
        service.require_anyone()
        added = service.verifier.teach(*upload.presentations(clip=clip), attack_type=attack_type, shows=shows)
        log("taught", attack_type=attack_type, added=added)
        return Taught(attack_type=attack_type, added=added)

    return await service.process(service.learning, request, work)


@router.get("/lessons")
def list_lessons(service: Service) -> dict[str, int]:
    """How many presentations of each type of attack have been taught."""
    return service.verifier.lessons()


@router.delete("/lessons/{attack_type:path}", status_code=204)
def unteach(attack_type: str, service: Service) -> None:
    """Undo all teaching of one type of attack."""
    if not service.verifier.lessons():
        raise InputError("no attack has been taught")
    log("untaught", attack_type=attack_type, removed=service.verifier.unteach(attack_type))


@router.delete("/learned", status_code=204)
def forget_all_learned(service: Service) -> None:
    """Remove every enrolment that `--learn` made. Those that an operator made remain."""
    service.require_anyone()
    log("learned_forgotten", subject=None, removed=service.verifier.forget_learned())


@router.delete("/learned/{name:path}", status_code=204)
def forget_learned(name: Name, service: Service) -> None:
    """The same for one person."""
    service.require_anyone()
    log("learned_forgotten", subject=name, removed=service.verifier.forget_learned(name))


@router.put(
    "/calibration", openapi_extra=documented("Fresh, independent genuine captures.", subject=SUBJECTS)
)
async def calibrate(
    request: Request, service: Service, bpcer: Annotated[float, Query(gt=0, lt=1)]
) -> Calibration:
    """Set the threshold so that at most a share `bpcer` of genuine captures is called an attack."""

    def work(upload: Upload) -> Calibration:
        service.require_anyone()
        names = [decoded(name) for name in upload.subjects]
        if names and len(names) != len(upload.files):
            raise InputError(
                f"there are {len(upload.files)} files and {len(names)} subjects; give one for each"
            )
        captures = [(names[i] if names else None, media) for i, media in enumerate(upload.presentations())]
        calibration = service.verifier.calibrate(captures, bpcer)
        log("calibrated", **asdict(calibration))
        return calibration

    return await service.process(service.learning, request, work)


@router.put("/threshold", status_code=204)
def set_threshold(service: Service, value: Annotated[float, Query(allow_inf_nan=False)]) -> None:
    """Set the lowest score that is `live`. It cannot be below the recipe's own."""
    service.require_anyone()
    service.verifier.set_threshold(value)
    log("threshold_set", threshold=value)


@router.delete("/calibration", status_code=204)
def reset_threshold(service: Service) -> None:
    """Return to the recipe's threshold, however another was set."""
    service.require_anyone()
    service.verifier.reset_threshold()
    log("calibration_reset")
