"""The one way from a presentation to its observation."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bonaface.faces.detectors import load_detector
from bonaface.features.extractor import Features, extract
from bonaface.machine import side_by_side
from bonaface.media.presentations import Presentation
from bonaface.recipes.cues import ENCLOSURE
from bonaface.recipes.recipe import Recipe
from bonaface.results import Reason
from bonaface.runtime import parse_device
from bonaface.visible.inspection import Inspected, inspect
from bonaface.visible.observation import Kind, Observation
from bonaface.visible.segments import EMPTY, Inspect, select

RESOLUTIONS = (28, 64)  # the least and most pixels to an eye distance in a simulation
MAX_CHROMA = 2  # the mean gap between channels, out of 255, that a codec may leave in a grey picture


@dataclass(frozen=True, eq=False)
class Observing:
    """An observation in the making. It holds the faces, so that a feature is measured only if it is asked for."""

    observation: Observation
    faces: list[Inspected]
    recipe: Recipe
    device: str

    def measure(self, names: Collection[str], faces: np.ndarray | None = None) -> None:
        """Add these features to the observation, for the faces that the mask picks, or for all."""
        faces = np.ones(len(self.faces), bool) if faces is None else faces
        if images := [one.image for one, wanted in zip(self.faces, faces, strict=True) if wanted]:
            self.observation.add(extract(self.recipe, images, names, self.device), faces)

    def complete(self, simulations: int = 0) -> Observation:
        """With every feature, and with so many simulations of each kind. The same pixels give the same ones."""
        observation = self.observation
        lacking = [name for name in self.recipe.features if observation.unmeasured([name]).any()]
        # A close-up has no surroundings to simulate from.
        images = [one.image for one in self.faces if not one.close_up]
        if not (simulations and images):
            self.measure(lacking)
            return observation
        from bonaface.visible.simulation import Simulator

        views = self.recipe.views
        resolution = int(np.clip(max(view.encoder.size / view.region.width for view in views), *RESOLUTIONS))
        simulate = Simulator(images, resolution, int(observation.digest, 16), observation.monochrome)

        def encode(number: int) -> Features:
            return extract(self.recipe, simulate(number), [view.name for view in views], self.device)

        jobs: list[Callable[[], Any]] = [partial(self.measure, lacking)]
        _, *parts = side_by_side(jobs + [partial(encode, number) for number in range(simulations)])
        simulated = {name: np.vstack([part[name] for part in parts], dtype=np.float16) for name in parts[0]}
        return replace(observation, kinds=(*Kind,) * simulations, simulated=simulated)


def measure_together(observings: Sequence[Observing], names: Collection[str]) -> None:
    """Add these features for all the faces of several presentations of one recipe, as one batch for each network."""
    if images := [face.image for one in observings for face in one.faces]:
        features, start = extract(observings[0].recipe, images, names, observings[0].device), 0
        for one in observings:
            rows = slice(start, start := start + len(one.faces))
            one.observation.add(
                {name: every[rows] for name, every in features.items()}, np.ones(len(one.faces), bool)
            )


def observe(
    recipe: Recipe,
    presentation: Presentation,
    frames: int,
    device: str = "cpu",
    *,
    identify: bool = False,
    inspect_frame: Inspect | None = None,
) -> Observing:
    """Find the faces of up to so many frames. With `identify`, the observation gets a digest of their pixels."""
    found = select(
        presentation, frames, inspect_frame or partial(inspect, recipe, ahead=_ahead(recipe, device))
    )
    faces = found.usable
    empty = EMPTY - {Reason.NO_FACE} if load_detector(recipe.detector).misses_faces else EMPTY
    observation = Observation(
        media=presentation.name,
        frames=tuple(one.frame.index for one in faces),
        boxes=tuple(one.box for one in faces),
        close_ups=tuple(one.close_up for one in faces),
        faults=tuple(found.faults),
        hidden=sum(fault not in empty for fault in found.faults),
        skipped=found.skipped,
        digest=_digest(faces) if identify else "",
    )
    for place, face in enumerate(faces):
        observation.add(face.features, np.arange(len(faces)) == place)
    return Observing(_with_conditions(observation, faces[0]) if faces else observation, faces, recipe, device)


def _ahead(recipe: Recipe, device: str) -> set[str]:
    """What nearly every face needs, and one core measures quickly. A GPU waits for a batch."""
    first = recipe.first_features if parse_device(device)[0] == "cpu" else ()
    return {ENCLOSURE, *first} - {view.name for view in recipe.views}


def _digest(faces: list[Inspected]) -> str:
    digest = hashlib.sha256()
    for one in faces:
        digest.update(one.frame.pixels.tobytes())
    return digest.hexdigest()


def _with_conditions(observation: Observation, first: Inspected) -> Observation:
    pixels = first.framing.pixels
    step = max(max(pixels.shape) // 32, 1)
    sample = pixels[::step, ::step].reshape(-1, 3).astype(np.float32)
    red, green, blue = sample.mean(axis=0) + 1
    monochrome = bool(np.ptp(sample, axis=1).mean() < MAX_CHROMA)
    colour = "grey" if monochrome else round(3 * float(np.log2(red / blue)))
    longer, shorter = (round(side * first.frame.scale) for side in sorted(pixels.shape[:2], reverse=True))
    light = f"{round(2 * float(np.log2(green)))} {colour}"
    return replace(observation, camera=f"{longer}x{shorter}", light=light, monochrome=monochrome)
