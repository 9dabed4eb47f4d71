"""Finding a usable face in each stretch of a presentation, decoding no more than that takes."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bonaface.faces.detectors import load_detector
from bonaface.faces.enclosure import enclosure
from bonaface.faces.geometry import Face
from bonaface.faces.quality import find_fault, visible_context
from bonaface.features.extractor import Shot
from bonaface.media.frames import Frame
from bonaface.media.presentations import Presentation
from bonaface.recipes.recipe import Recipe
from bonaface.results import Box, Reason

FACE_MARGIN = 0.25  # of the box, on each side of the image that goes to a face matcher


@dataclass(frozen=True, eq=False)
class Sighting:
    """A frame with its main face, and the `fault` that keeps it from being judged, if any.

    A `close_up` has too little context for the kernel model, and is left to the recipe's experts. A `framed`
    face has straight edges all around it.
    """

    frame: Frame
    face: Face | None
    fault: Reason | None = None
    close_up: bool = False
    framed: bool = False

    @property
    def shot(self) -> Shot:
        assert self.face is not None
        return self.frame.pixels, self.face

    def _corners(self, margin: float) -> np.ndarray:
        pixels, face = self.shot
        start, size = face.box[:2], face.box[2:]
        return np.clip([start - margin * size, start + (1 + margin) * size], 0, pixels.shape[1::-1])

    @property
    def box(self) -> Box:
        """In pixels of the source, however much the frame was reduced."""
        (left, top), (right, bottom) = np.round(self._corners(0) * self.frame.scale).astype(int).tolist()
        return left, top, right - left, bottom - top

    @property
    def portrait(self) -> np.ndarray:
        """The face alone, so that a matcher cannot pick a bystander or a photo out of the background."""
        (left, top), (right, bottom) = np.round(self._corners(FACE_MARGIN)).astype(int)
        return self.frame.pixels[top:bottom, left:right].copy()


@dataclass(frozen=True, eq=False)
class Survey:
    """A sighting for each stretch that has a usable one, and a fault for each that has none."""

    media: str
    usable: list[Sighting]
    faults: list[Reason]
    skipped: int

    @property
    def shots(self) -> list[Shot]:
        return [sighting.shot for sighting in self.usable]

    @cached_property
    def digest(self) -> str:
        """The same for the same pixels, whether they came as a file, as bytes or as arrays."""
        digest = hashlib.sha256()
        for sighting in self.usable:
            digest.update(sighting.frame.pixels.tobytes())
        return digest.hexdigest()


def commonest_first(faults: Sequence[Reason]) -> tuple[Reason, ...]:
    return tuple(reason for reason, _ in Counter(faults).most_common())


def look(recipe: Recipe, frame: Frame, faces: Sequence[Face] | None = None) -> Sighting:
    """Detect the faces in a frame, unless they are given, and check that the largest can be judged."""
    faces = load_detector(recipe.detector)(frame.pixels) if faces is None else faces
    lifted = any(expert.close_ups for expert in recipe.experts)
    if fault := find_fault(frame.pixels, faces, 0 if lifted else recipe.min_context):
        return Sighting(frame, faces[0] if faces else None, fault)
    return Sighting(
        frame,
        faces[0],
        close_up=lifted and visible_context(frame.pixels, faces[0]) < recipe.min_context,
        framed=recipe.max_enclosure < 1 and enclosure(frame.pixels, faces[0]) > recipe.max_enclosure,
    )


def survey(presentation: Presentation, stretches: int, look: Callable[[Frame], Sighting]) -> Survey:
    """Look at a frame of each of up to `stretches` stretches, spread from the first frame to the last.

    Where it is unusable, try the next, since a pulsed camera blacks out every other frame, and then one from
    the middle of the stretch. A second face is no passing fault, and settles its stretch.
    """
    starts = presentation.spread(stretches)
    tried: dict[int, list[Sighting]] = {start: [] for start in starts}
    current = starts[0]

    def wanted() -> Iterator[int]:
        nonlocal current
        for current, stop in zip(starts, [*starts[1:], presentation.length], strict=True):
            for index in sorted({current, min(current + 1, stop - 1), (current + stop) // 2}):
                yield index
                if tried[current][-1].fault in (None, Reason.SEVERAL_FACES):
                    break

    skipped = 0
    for frame in presentation.read(wanted()):
        tried[current].append(sighting := look(frame))
        skipped += sighting.fault is not None
    usable, faults = [], []
    for sightings in tried.values():
        last = sightings[-1]
        # What was wrong with a face says more than a frame without one.
        best = last if last.face is not None else min(sightings, key=lambda sighting: sighting.face is None)
        if best.fault is None:
            usable.append(best)
        else:
            faults.append(best.fault)
    return Survey(presentation.name, usable, faults, skipped)
