"""The costly half of a batch run, from a file to its features. It needs no store, so it can run anywhere."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from bonaface.errors import MediaError
from bonaface.evaluation.annotated import look_annotated, stored_upside_down
from bonaface.evaluation.datasets.annotations import Annotations
from bonaface.faces.geometry import Face
from bonaface.features.extractor import Features, extract, preload
from bonaface.media.frames import Frame
from bonaface.media.presentations import open_presentation
from bonaface.recipes.recipe import Contrast, Recipe
from bonaface.results import Reason
from bonaface.store.queries import Capture
from bonaface.visible.samples import Kind, Samples, pack, unpack
from bonaface.visible.survey import Sighting, Survey, survey
from bonaface.visible.training import draw_samples, require_usable

UNREADABLE = "unreadable"
NOT_ENROLLED = "not_enrolled"


@dataclass(frozen=True)
class Job:
    """Look at so many `frames` of a presentation and, if it is one `among` some enrolments, simulate from them."""

    path: Path
    frames: int
    among: int | None = None
    annotations: Annotations = field(default_factory=Annotations, hash=False)

    def as_enrolment(self, recipe: Recipe, among: int) -> Self:
        """The one-class model simulates nothing, so its enrolments and probes can share their features."""
        return replace(
            self, frames=recipe.enrolment_frames, among=among if isinstance(recipe.model, Contrast) else None
        )


@dataclass(frozen=True, eq=False)
class Observation:
    """What a job found. The survey has no pixels; `kinds` is empty unless the features include simulations."""

    survey: Survey
    digest: str
    features: Features | None
    kinds: np.ndarray

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> Self:
        arrays = unpack(content)
        no_pixels, no_face = np.empty((0, 0, 3), np.uint8), Face(np.zeros(4), np.zeros((5, 2)))
        usable = [
            Sighting(Frame(no_pixels, index), no_face, close_up=bool(close_up), framed=bool(framed))
            for index, close_up, framed in arrays["sightings"].tolist()
        ]
        found = Survey(name, usable, [Reason(fault) for fault in arrays["faults"]], int(arrays["skipped"]))
        features = None
        if usable:
            features = Features(
                arrays["rows"], tuple(arrays["widths"].tolist()), arrays.get("opinions", np.empty(0))
            )
        return cls(found, str(arrays["digest"]), features, arrays.get("kinds", np.empty(0, np.uint8)))

    def capture(self) -> Capture:
        """As `Verifier.enroll` would store it, or refuse it."""
        require_usable(self.survey)
        assert self.features is not None
        samples = Samples.of(self.features, Kind.GENUINE)
        if self.kinds.size:
            samples = replace(samples, kinds=self.kinds)
        return Capture(self.digest, len(self.survey.usable), samples.to_bytes())


class Observer:
    """Does jobs for one recipe. Making one loads the networks, and threads may then share it."""

    def __init__(self, recipe: Recipe, device: str) -> None:
        self._recipe, self._device = recipe, device
        preload(recipe, device)

    def __call__(self, job: Job) -> bytes | MediaError:
        """An `Observation` as bytes. A file that cannot be read is an outcome, and must not end the run."""
        try:
            found = survey_of(self._recipe, job)
        except MediaError as error:
            return error
        except OSError as error:
            return MediaError(f"{job.path}: {error.strerror}")
        return pack(
            sightings=[(seen.frame.index, seen.close_up, seen.framed) for seen in found.usable],
            faults=[str(fault) for fault in found.faults],
            skipped=found.skipped,
            digest=found.digest,
            **(self._encode(found, job.among) if found.usable else {}),
        )

    def _encode(self, found: Survey, among: int | None) -> dict[str, np.ndarray]:
        if among is None:
            features = extract(self._recipe, found.shots, self._device)
            return {"rows": features.rows, "widths": np.array(features.widths), "opinions": features.opinions}
        samples = draw_samples(self._recipe, found, among=among, device=self._device)
        return {"rows": samples.rows, "widths": np.array(samples.widths), "kinds": samples.kinds}


def survey_of(recipe: Recipe, job: Job) -> Survey:
    with open_presentation(job.path) as presentation:
        turn = stored_upside_down(job.path, job.annotations)
        return survey(presentation, job.frames, partial(look_annotated, recipe, job.annotations, turn))
