"""What an evaluation needs of another system."""

import json
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bonaface.batch.jobs import Task
from bonaface.evaluation.annotated import AnnotatedJob
from bonaface.recipes.presets import DEFAULT
from bonaface.recipes.recipe import Recipe

ENROLMENT_REFUSED = "enrolment_refused"


@dataclass(frozen=True)
class Probe(AnnotatedJob):
    """With the `enrolment` of the person whom it claims to be, for a system that enrols."""

    enrolment: tuple[AnnotatedJob, ...] = ()

    def files(self) -> list[Path]:
        return [*super().files(), *(file for job in self.enrolment for file in job.files())]


class Answer(NamedTuple):
    """A score that rises with liveness, or the `reason` that there is none and perhaps its `cause` in words."""

    score: float | None = None
    reason: str = ""
    cause: str = ""


class ExternalSystem[Read](Task[Probe, Read]):
    """Its output for each probe is an `Answer`, as JSON.

    `threshold` is its own, if it has one. `recipe` says only how many frames are taken, and how faces are found.
    """

    name: str
    description: str
    recipe: Recipe = DEFAULT
    threshold: float | None = None
    enrols: bool = False

    @abstractmethod
    def answer(self, probe: Probe, read: Read) -> Answer: ...

    def output(self, job: Probe, read: Read) -> bytes:
        return json.dumps(self.answer(job, read)).encode()
