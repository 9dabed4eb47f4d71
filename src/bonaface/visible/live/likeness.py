"""Whether the face in front of a camera is still that of the same visitor."""

import math

import cv2
import numpy as np

from bonaface.cues.continuity import pattern
from bonaface.faces.geometry import crop, region_transform
from bonaface.features.matchers import Matcher
from bonaface.visible.observing.inspection import Inspection

# A head with its surroundings, as a thumbnail. It correlates this well with itself a moment later, and seldom with
# another head or with a picture of itself.
HEAD, THUMBNAIL, SAME_HEAD = (0.5, 6.5, 6.5), 32, 0.82
MATCH_EVERY = 0.5  # seconds


class Likeness:
    """How a visitor's head looked a moment ago and, with a matcher, the embedding of their face when they came."""

    def __init__(self, matcher: Matcher | None) -> None:
        self._matcher, self._next_match = matcher, -math.inf
        self._head: np.ndarray | None = None
        self._embedding: np.ndarray | None = None

    def update(self, seen: Inspection) -> None:
        self._head = _head(seen)

    def differs(self, seen: Inspection, now: float, *, admitted: bool) -> bool:
        """Someone who has been `admitted` may move as they like, so long as the matcher finds them the same."""
        moved = self._head is not None and _head(seen) @ self._head < SAME_HEAD
        if (matcher := self._matcher) is None or not (moved or now >= self._next_match):
            return bool(moved)
        embedding = matcher.embedding(seen.portrait)
        if embedding is None or self._embedding is None:
            self._embedding = embedding if self._embedding is None else self._embedding
            return bool(moved)
        another = embedding @ self._embedding < matcher.threshold - matcher.margin
        self._next_match = now + (0 if another else MATCH_EVERY)
        return bool(another or (moved and not admitted))


def _head(seen: Inspection) -> np.ndarray:
    pixels, face = seen.image
    thumbnail = crop(pixels, region_transform(face, *HEAD, THUMBNAIL), THUMBNAIL).astype(np.float32)
    return pattern(cv2.GaussianBlur(thumbnail, (0, 0), 1))
