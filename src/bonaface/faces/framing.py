"""Undoing what software did to a picture: the black bars or corners that it added, and a turn that no tag records."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from bonaface.faces.detectors import Detector, search_sides
from bonaface.faces.geometry import Face
from bonaface.machine import parallel_map

# Bars are as dark as video's black, and flat but for compression. A bezel in a dark room has the sensor's noise.
BAR_LEVEL, BAR_RIPPLE, MIN_BAR = 24, 4, 4
BAR_RINGING = 2  # pixels of the picture that a codec has mixed with a bar
TURNED_FACE = 32  # pixels that the face keeps, at least, in the search of a turned picture
ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True, eq=False)
class Framing:
    """The part of a frame that starts at `origin`, turned anticlockwise by so many quarter `turns`."""

    pixels: np.ndarray
    origin: tuple[int, int] = (0, 0)
    turns: int = 0

    @classmethod
    def without_bars(cls, pixels: np.ndarray) -> Self:
        top, left = _bar(pixels), _bar(pixels.swapaxes(0, 1))
        if top and left:  # Black on all four sides is what a screen in the dark looks like.
            top = left = 0
        if not top and (radius := _round_picture(pixels)):
            left, top = (max(round(side / 2 - radius / 2**0.5), 0) for side in pixels.shape[1::-1])
        height, width = pixels.shape[:2]
        return cls(np.ascontiguousarray(pixels[top : height - top, left : width - left]), (left, top))

    def turned(self, turns: int) -> Self:
        return replace(self, pixels=_turn(self.pixels, turns), turns=turns)

    def for_next(self, pixels: np.ndarray) -> Self:
        """The same part of a further frame from the same camera, turned in the same way."""
        (left, top), (height, width) = self.origin, pixels.shape[:2]
        return replace(self, pixels=_turn(pixels[top : height - top, left : width - left], self.turns))

    def to_frame(self, corners: np.ndarray) -> np.ndarray:
        """The top left and bottom right corners of a box, in the pixels of the whole frame."""
        height, width = self.pixels.shape[:2]
        for _ in range(self.turns):
            corners = np.column_stack([height - corners[:, 1], corners[:, 0]])
            height, width = width, height
        return np.sort(corners, axis=0) + self.origin


def _turn(pixels: np.ndarray, turns: int) -> np.ndarray:
    return cv2.rotate(pixels, ROTATIONS[turns]) if turns else pixels


def _bar(pixels: np.ndarray) -> int:
    """The height of the equal bars at the top and the bottom, or 0 if there are none."""
    if pixels[[0, -1]].max() > BAR_LEVEL:
        return 0
    sampled = pixels[:, :: max(pixels.shape[1] // 64, 1)]
    flat = np.abs(sampled.astype(np.int16) - pixels[0, 0]).mean(axis=(1, 2)) <= BAR_RIPPLE / 2
    top, bottom = int(flat.argmin()), int(flat[::-1].argmin())
    equal = abs(top - bottom) <= MIN_BAR and min(top, bottom) >= MIN_BAR
    bar = max(top, bottom) + BAR_RINGING
    return bar if equal and len(pixels) - 2 * bar >= len(pixels) / 4 else 0


def _round_picture(pixels: np.ndarray) -> float:
    """The radius of a fisheye's picture, which has black all around it, or 0."""
    if pixels[[0, 0, -1, -1], [0, -1, 0, -1]].max() > BAR_LEVEL:
        return 0
    step = max(max(pixels.shape) // 96, 1)
    lit = pixels[::step, ::step].max(axis=2) > BAR_LEVEL
    radii = step * np.hypot(*(np.indices(lit.shape) - np.reshape(pixels.shape[:2], (2, 1, 1)) / 2 / step))
    radius = radii[lit].max(initial=0)
    rim = lit[(radii > 0.85 * radius) & (radii < 0.95 * radius)]
    is_round = min(pixels.shape[:2]) / 2.5 < radius < 0.9 * radii.max() and rim.size and rim.mean() > 0.7
    return 0.95 * radius if is_round else 0


def _confidence(faces: list[Face]) -> float:
    return faces[0].confidence if faces else 0.0


def likelier_turn(detect: Detector, pixels: np.ndarray, faces: list[Face], side: int) -> int:
    """The quarter turns after which a face is surer than the first of these, or 0.

    The networks take a turned face's crop for a new kind of picture, and may find it live.
    """
    found = _confidence(faces)
    if faces:
        side = max(side, round(TURNED_FACE * max(pixels.shape) / faces[0].size))

    def confidence(turns: int) -> float:
        return _confidence(detect(_turn(pixels, turns), [side]))

    limits = detect.limits
    tried = [] if found >= limits.not_inverted else [2] if found >= limits.not_sideways else [1, 2, 3]
    confidences = [found, *parallel_map(confidence, tried)]
    return [0, *tried][np.argmax(confidences)]


def find_upright(detect: Detector, framing: Framing, first_side: int) -> tuple[Framing, list[Face]]:
    """The picture with its largest face upright, and its faces."""
    sides = search_sides(first_side)
    faces = confirmed(detect, framing.pixels, detect(framing.pixels, sides))
    if turns := likelier_turn(detect, framing.pixels, faces, first_side):
        turned = framing.turned(turns)
        turned_faces = detect(turned.pixels, sides)
        if _confidence(turned_faces) > (_confidence(faces) or detect.limits.turned):
            return turned, confirmed(detect, turned.pixels, turned_faces)
    if _confidence(faces) < detect.limits.sure:
        faces = max(faces, detect.search_harder(framing.pixels), key=_confidence)
    return framing, faces


def confirmed(detect: Detector, pixels: np.ndarray, faces: list[Face]) -> list[Face]:
    """The surest of them, and those others that are faces."""
    surest = max(faces, key=lambda face: face.confidence, default=None)
    return [face for face in faces if face is surest or detect.confirms(pixels, face)]
