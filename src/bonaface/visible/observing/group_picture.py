"""A picture that may show many people, each of whom is judged on their own."""

import math
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from bonaface.errors import InputError, LimitError
from bonaface.faces.detectors import FINEST, load_detector
from bonaface.faces.framing import Framing, likelier_turn
from bonaface.faces.geometry import Face
from bonaface.media.frames import GROUP_SIDE, Frame, reduction
from bonaface.media.presentations import Presentation, Still, name_of, read_still
from bonaface.recipes.recipe import Recipe
from bonaface.visible.observing.inspection import Inspection, assess
from bonaface.visible.observing.observer import LazyObservation, observe

MAX_FACES = 200
SEARCH_SIDES = 160, 640, 1600  # A detector misses a face that is too large, as well as one that is too small.
# The picture is reduced as any other is, but only while the face keeps this many pixels.
AMPLE_FACE = 96
AROUND_BOX = 0.5  # of a box, on each side of the part that is searched


class GroupPicture:
    """Boxes are x, y, width and height, in the picture as a viewer shows it."""

    def __init__(self, recipe: Recipe, still: Still) -> None:
        self._recipe, self._name = recipe, name_of(still)
        self._detect = load_detector(recipe.detector)
        self._frame = read_still(still, side=GROUP_SIDE)
        self._reduced = cache(self._frame.reduced)

    def boxes(self) -> list[np.ndarray]:
        """Of every face, from left to right."""
        pixels, faces = self._frame.pixels, list[Face]()
        finest = max(FINEST * max(pixels.shape), SEARCH_SIDES[1])
        for side in SEARCH_SIDES:
            for face in self._detect(pixels, [round(min(side, finest))]):
                if face.confidence >= self._detect.limits.sure and not any(
                    other.coincides(face) for other in faces
                ):
                    faces.append(face)
                if len(faces) > MAX_FACES:
                    raise LimitError(f"{self._name}: the picture is over the limit of {MAX_FACES} faces")
        return sorted((face.box * self._frame.scale for face in faces), key=lambda box: box[0])

    def observe(self, box: Sequence[float] | np.ndarray, device: str) -> LazyObservation:
        """The face in this box, whoever else is in the picture."""
        named = Face.from_box(self._checked(box))
        ample = 2 ** max(math.floor(math.log2(named.size / self._frame.scale / AMPLE_FACE)), 0)
        frame = self._reduced(min(reduction(*self._frame.pixels.shape[:2]), ample))
        still = Presentation.of(self._name, [frame])
        return observe(self._recipe, still, 1, device, inspect_frame=partial(self._inspect, named))

    def _inspect(self, named: Face, frame: Frame) -> Inspection:
        """Detectors differ in their boxes, and the networks know those of this one, so it finds the face again."""
        framing = Framing.without_bars(frame.pixels)
        named = named.scaled(1 / frame.scale).moved(-np.array(framing.origin))
        origin = np.round(named.corners(AROUND_BOX, framing.pixels)[0])
        around = named.cut(AROUND_BOX, framing.pixels)
        found = [face.moved(origin) for face in self._detect(around, SEARCH_SIDES[:1])]
        faces = sorted(filter(named.coincides, found), key=named.distance_to)[:1]
        turned = faces and likelier_turn(self._detect, around, faces, SEARCH_SIDES[0])
        return assess(self._recipe, frame, framing, [] if turned else faces)

    def _checked(self, box: Sequence[float] | np.ndarray) -> np.ndarray:
        try:
            x, y, width, height = map(float, box)
        except TypeError, ValueError:
            raise InputError("a box is four numbers: x, y, width and height") from None
        rows, columns = np.multiply(self._frame.pixels.shape[:2], self._frame.scale)
        inside = 0 <= x + width / 2 <= columns and 0 <= y + height / 2 <= rows
        if not (inside and 2 <= min(width, height) <= max(width, height) <= 2 * max(rows, columns)):
            raise InputError(
                f"{self._name}: the box {x:g}, {y:g}, {width:g}, {height:g} is not x, y, width and height in "
                f"pixels of this {columns:.0f}x{rows:.0f} picture"
            )
        return np.array([x, y, width, height])
