"""Face detectors. Each takes a uint8 RGB frame of any size and may be shared between threads."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import ClassVar, Literal, NamedTuple

import cv2
import numpy as np

from bonaface.faces import haar, photometric, yunet
from bonaface.faces.geometry import Face, crop

type DetectorName = Literal["auto", "yunet", "haar"]

# The long side of the picture that is searched. The next is tried only when the largest face has under
# `MIN_FOUND_SIDE` pixels in it, since a second face of similar size could then be missed.
SEARCH_SIDES, MIN_FOUND_SIDE = (160, 256, 640), 20
# Nor is it tried at more than this scale, at which the smallest face that can be judged has 17 pixels.
FINEST = 0.4
# The pixels of a second look at a face, and the confidence that YuNet must then have.
CLOSE_SIDE, CONFIRMED = 96, 0.84
MIN_SEARCHED = 32  # pixels, on the short side


class Confidences(NamedTuple):
    """Limits on a detector's own scale of confidence.

    Attributes
    ----------
    found : the least of any face that it reports.
    sure : a face has more, and a shadow or a fold that is taken for one has less.
    enlarged : the same, in a part of a frame that was enlarged.
    not_sideways, not_inverted : a face that is turned so has less.
    turned : a face that only a turn of the picture reveals needs this much, since any scene shows some.
    """

    found: float
    sure: float
    enlarged: float
    not_sideways: float
    not_inverted: float
    turned: float


class Detector(ABC):
    """Finds faces, largest first. It needs `coarseness` times the pixels that YuNet does, and `min_side` at least."""

    limits: ClassVar[Confidences]
    coarseness: ClassVar[float] = 1
    min_side: ClassVar[int] = 0
    misses_faces: ClassVar[bool] = False
    """Whether a frame in which it finds nobody may well show somebody."""

    @abstractmethod
    def search(self, pixels: np.ndarray) -> list[Face]:
        """In the picture as it is, and in any order."""

    def search_harder(self, pixels: np.ndarray) -> list[Face]:
        """The likeliest face of a frame in which it is sure of none, by searches that are too slow for every frame."""
        return []

    def confirms(self, pixels: np.ndarray, face: Face) -> bool:
        """Whether something that it found beside another face is a face too."""
        return face.confidence >= self.limits.sure

    def __call__(self, pixels: np.ndarray, sides: Sequence[int] = SEARCH_SIDES) -> list[Face]:
        finest, found = FINEST * self.coarseness, list[Face]()
        for side in sides:
            wanted = max(side, self.min_side) / max(*pixels.shape[:2], 1)
            factor = min(wanted, 1.0 if side == sides[0] else finest, 1.0)
            if min(pixels.shape[:2]) * factor < MIN_SEARCHED:
                continue
            faces = [face for face in self.search(reduced(pixels, factor)) if face.eye_distance > 1]
            found = sorted((face.scaled(1 / factor) for face in faces), key=lambda face: -face.size) or found
            if factor >= finest or (faces and found[0].size * factor >= MIN_FOUND_SIDE * self.coarseness):
                break
        return found


class YuNet(Detector):
    limits = Confidences(
        found=0.6, sure=0.78, enlarged=0.78, not_sideways=0.89, not_inverted=0.91, turned=0.86
    )

    def __init__(self) -> None:
        self._rows = yunet.load(self.limits.found)

    def search(self, pixels: np.ndarray) -> list[Face]:
        return [Face(row[:4], row[4:14].reshape(5, 2), float(row[14])) for row in self._rows(pixels)]

    def confirms(self, pixels: np.ndarray, face: Face) -> bool:
        """A face is still one when it is enlarged and mirrored. A shoulder or a hand seldom is."""
        if face.confidence >= self.limits.not_sideways:
            return True
        step, (x, y) = 2 * face.size / CLOSE_SIDE, face.box[:2] + face.box[2:] / 2
        mirrored = np.array([[-step, 0, x + face.size], [0, step, y - face.size]])
        found = self.search(crop(pixels, mirrored, CLOSE_SIDE))
        centred = (
            one
            for one in found
            if np.abs(one.box[:2] + (one.box[2:] - CLOSE_SIDE) / 2).max() < CLOSE_SIDE / 5
        )
        return any(one.confidence >= CONFIRMED for one in centred)


class Haar(Detector):
    limits = Confidences(found=10, sure=20, enlarged=30, not_sideways=30, not_inverted=30, turned=25)
    coarseness, min_side, misses_faces = 1.7, 224, True
    LEANS = (-22, 22)  # A cascade loses a head that leans by more than about 15 degrees.

    def __init__(self) -> None:
        self._cascades = haar.FaceCascades()

    def search(self, pixels: np.ndarray) -> list[Face]:
        """What it is unsure of is often no face, so that counts only where it finds nothing better."""
        faces = self._cascades(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
        return [face for face in faces if face.confidence >= self.limits.sure] or self._best(faces)

    def search_harder(self, pixels: np.ndarray) -> list[Face]:
        """For a face that leans, is turned, is cut by the frame, or has too little contrast, as dark skin may."""
        if min(pixels.shape[:2]) * (factor := min(SEARCH_SIDES[1] / max(pixels.shape), 1)) < MIN_SEARCHED:
            return []
        grey = cv2.cvtColor(reduced(pixels, factor), cv2.COLOR_RGB2GRAY)
        faces = self._cascades(grey, margin=min(grey.shape) // 4)
        faces += self._cascades(photometric.local_contrast(grey, sigma=6))
        faces += [face for lean in self.LEANS for face in self._cascades(grey, lean)]
        faces += self._cascades.profiles(grey)
        return [face.scaled(1 / factor) for face in self._best(faces)]

    def _best(self, faces: list[Face]) -> list[Face]:
        faces = [face for face in faces if face.confidence >= self.limits.found]
        return sorted(faces, key=lambda face: face.confidence)[-1:]


def reduced(pixels: np.ndarray, factor: float) -> np.ndarray:
    size = round(pixels.shape[1] * factor), round(pixels.shape[0] * factor)
    # Averaging by a whole factor is several times faster than by a fraction.
    over = min(int(1 / factor), 2)
    larger = cv2.resize(pixels, (size[0] * over, size[1] * over))
    return cv2.resize(larger, size, interpolation=cv2.INTER_AREA)


def search_sides(first: int) -> list[int]:
    return [first, *(side for side in SEARCH_SIDES if side > 1.2 * first)]


@cache
def load_detector(name: str) -> Detector:
    """The process's one detector of this name: `yunet` or `haar`."""
    return {"yunet": YuNet, "haar": Haar}[name]()
