"""The one way from a presentation to its observation."""

import hashlib
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bonaface.faces.detectors import load_detector
from bonaface.faces.geometry import FaceImage
from bonaface.features.extractor import extract
from bonaface.features.matchers import Matcher
from bonaface.machine import parallel_map
from bonaface.media.frames import Frame
from bonaface.media.presentations import Presentation
from bonaface.observations import Kind, Measurements, Observation
from bonaface.recipes.recipe import Recipe
from bonaface.results import Reason
from bonaface.runtime import parse_device
from bonaface.visible.observing.inspection import Inspection, inspect
from bonaface.visible.observing.segments import EMPTY, Inspect, select
from bonaface.visible.simulation import Simulator

RESOLUTIONS = (28, 64)  # the least and most pixels to an eye distance in a simulation
MAX_CHROMA = 2  # the mean gap between channels, out of 255, that a codec may leave in a grey picture

type Embeddings = list[np.ndarray | None]
"""Those of a presentation's faces, with None where the matcher found no face."""


@dataclass(eq=False)
class LazyObservation:
    """An observation with the faces behind it, so that each feature is measured only when it is asked for."""

    observation: Observation
    faces: list[Inspection]
    recipe: Recipe
    device: str

    def measure(self, names: Collection[str], faces: np.ndarray) -> Observation:
        """The observation, now with these features for the faces that the mask picks."""
        if images := [one.image for one, wanted in zip(self.faces, faces, strict=True) if wanted]:
            self.observation = self.observation.with_features(self.extract(images, names), faces)
        return self.observation

    def extract(self, images: Sequence[FaceImage], names: Collection[str]) -> Measurements:
        return extract(self.recipe.features, self.recipe.policy.measures, images, names, self.device)

    def embeddings(self, matcher: Matcher) -> Embeddings:
        """Of all that are judged but for a challenge's turns, or one person could lend their score to another."""
        frontal = (one for one in self.faces if one.frame.index not in self.observation.turned)
        return [matcher.embedding(one.portrait) for one in frontal]

    def complete(self, simulations: int = 0) -> Observation:
        """With every feature, and with so many simulations of each kind. The same pixels give the same ones."""
        lacking = [name for name in self.recipe.measurements if self.observation.unmeasured([name]).any()]
        observation = self.measure(lacking, np.ones(len(self.faces), bool))
        # A close-up has no surroundings to simulate from.
        if not (simulations and (images := [one.image for one in self.faces if not one.close_up])):
            return observation
        views = self.recipe.features.views
        resolution = int(np.clip(max(view.encoder.size / view.region.width for view in views), *RESOLUTIONS))
        simulate = Simulator(images, resolution, int(observation.digest, 16), observation.monochrome)
        names = [view.name for view in views]
        parts = list(parallel_map(lambda number: self.extract(simulate(number), names), range(simulations)))
        simulated = {name: np.vstack([part[name] for part in parts], dtype=np.float16) for name in names}
        return replace(observation, kinds=(*Kind,) * simulations, simulated=simulated)


def measure_together(group: Sequence[LazyObservation], names: Collection[str]) -> None:
    """Add these features for all the faces of several presentations of one recipe, as one batch for each network."""
    if images := [face.image for one in group for face in one.faces]:
        measured, start = group[0].extract(images, names), 0
        for one in group:
            rows = slice(start, start := start + len(one.faces))
            own = {name: every[rows] for name, every in measured.items()}
            one.observation = one.observation.with_features(own, np.ones(len(one.faces), bool))


def observe(
    recipe: Recipe,
    presentation: Presentation,
    frames: int,
    device: str = "cpu",
    *,
    digest: bool = False,
    inspected: Sequence[Inspection] = (),
    inspect_frame: Inspect | None = None,
    objections: tuple[Reason, ...] = (),
) -> LazyObservation:
    """Find the faces of up to so many frames. With `digest`, the observation gets one of their pixels.

    The frames may have been `inspected` already.
    """
    known: dict[Frame, Inspection] = {one.frame: one for one in inspected}
    inspect_frame = inspect_frame or partial(
        inspect, recipe, ahead=first_measured(recipe, device, presentation.length)
    )
    found = select(presentation, frames, lambda frame: known.get(frame) or inspect_frame(frame))
    faces = found.usable
    empty = EMPTY - {Reason.NO_FACE} if load_detector(recipe.detector).misses_faces else EMPTY
    observation = Observation(
        media=presentation.name,
        frames=tuple(one.frame.index for one in faces),
        seconds=tuple(one.frame.seconds for one in faces),
        boxes=tuple(one.box for one in faces),
        close_ups=tuple(one.close_up for one in faces),
        faults=tuple(found.faults),
        objections=objections,
        hidden=sum(fault not in empty for fault in found.faults),
        skipped=found.skipped,
        digest=_digest(faces) if digest else "",
    )
    for place, face in enumerate(faces):
        observation = observation.with_features(face.features, np.arange(len(faces)) == place)
    return LazyObservation(
        _with_conditions(observation, faces[0]) if faces else observation, faces, recipe, device
    )


def first_measured(recipe: Recipe, device: str, faces: float = math.inf) -> set[str]:
    """What every face needs, and one core measures quickly. A GPU waits for a batch."""
    first = recipe.policy.first_features(faces) if parse_device(device)[0] == "cpu" else ()
    return set(first) - {view.name for view in recipe.features.views}


def _digest(faces: list[Inspection]) -> str:
    digest = hashlib.sha256()
    for one in faces:
        digest.update(one.frame.pixels.tobytes())
    return digest.hexdigest()


def _with_conditions(observation: Observation, first: Inspection) -> Observation:
    pixels = first.framing.pixels
    step = max(max(pixels.shape) // 32, 1)
    sample = pixels[::step, ::step].reshape(-1, 3).astype(np.float32)
    red, green, blue = sample.mean(axis=0) + 1
    monochrome = bool(np.ptp(sample, axis=1).mean() < MAX_CHROMA)
    colour = "grey" if monochrome else round(3 * float(np.log2(red / blue)))
    longer, shorter = (round(side * first.frame.scale) for side in sorted(pixels.shape[:2], reverse=True))
    light = f"{round(2 * float(np.log2(green)))} {colour}"
    return replace(observation, camera=f"{longer}x{shorter}", light=light, monochrome=monochrome)
