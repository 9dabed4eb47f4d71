"""Matchers, which turn a face into an embedding. They are the only part that knows who someone is."""

import pkgutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from numbers import Real

import cv2
import numpy as np
from numpy.typing import ArrayLike

from bonaface.errors import InputError, ModelError
from bonaface.faces.detectors import load_detector
from bonaface.weights import catalogue, files


@dataclass(frozen=True)
class Matcher:
    """A face recogniser.

    Attributes
    ----------
    name : what a store remembers it by. Give another name to one whose embeddings differ.
    embed : takes a face with a margin, as upright uint8 RGB, and gives a vector, or None if it finds no face there.
        It is never called by two threads at once.
    threshold : the lowest cosine of two embeddings that are of one person.
    """

    name: str
    embed: Callable[[np.ndarray], ArrayLike | None]
    threshold: float

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip() and callable(self.embed)):
            raise InputError(
                "a matcher is made of a name, a function from a face to a vector, and a threshold"
            )
        if not (isinstance(self.threshold, Real) and 0 < self.threshold < 1):
            raise InputError(f"a matcher's threshold is a cosine between 0 and 1, not {self.threshold!r}")

    @property
    def margin(self) -> float:
        """By how much one person must match better than another, for the two to be told apart."""
        return (1 - self.threshold) / 5

    def embedding(self, face: np.ndarray) -> np.ndarray | None:
        """Of unit length, so that the product of two is their cosine."""
        with _lock(self.name):
            vector = self.embed(face)
        if vector is None or not (vector := np.array(vector, np.float32).squeeze()).size:
            return None
        if vector.ndim != 1:
            raise ModelError(
                f"the matcher {self.name!r} gave an array of shape {vector.shape}, not one vector"
            )
        return vector / length if 0 < (length := np.linalg.norm(vector)) < np.inf else None


@cache
def _lock(name: str) -> threading.Lock:
    """Neither OpenCV's networks nor dlib's may be run by two threads."""
    return threading.Lock()


@cache
def sface() -> Matcher:
    """OpenCV's recogniser, at the threshold that its authors publish. It aligns a face by YuNet's landmarks."""
    recogniser = cv2.FaceRecognizerSF.create(str(files.fetch(catalogue.SFACE)), "")
    files.fetch(catalogue.YUNET)

    def embed(portrait: np.ndarray) -> np.ndarray | None:
        if not (faces := load_detector("yunet")(portrait)):
            return None
        row = np.float32([*faces[0].box, *faces[0].landmarks.ravel(), faces[0].confidence])
        return recogniser.feature(recogniser.alignCrop(cv2.cvtColor(portrait, cv2.COLOR_RGB2BGR), row))

    return Matcher("sface", embed, 0.363)


BUILT_IN = {"sface": sface}


def find_matcher(name: Matcher | str | None) -> Matcher | None:
    """A built-in one, or `module:object`. This imports, so it is for what a caller gives, and never for a store's."""
    if isinstance(name, Matcher | None):
        return name
    if not isinstance(name, str):
        raise InputError("give a function as a matcher with `Matcher(name, embed, threshold)`")
    if name in BUILT_IN:
        return BUILT_IN[name]()
    if ":" not in name:
        raise InputError(
            f"there is no matcher {name!r}; give {', '.join(BUILT_IN)}, or module:object for your own"
        )
    try:
        matcher = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"cannot import the matcher {name}: {error}; is its folder in PYTHONPATH?"
        ) from error
    if not isinstance(matcher, Matcher):
        raise InputError(f"{name} is not a bonaface.Matcher")
    return matcher
