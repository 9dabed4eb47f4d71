"""OpenCV's Haar cascades, which need no download. They find no landmarks, so average ones stand in."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from bonaface.errors import ModelError
from bonaface.faces.geometry import TEMPLATE, Face

CASCADES = Path(cv2.__file__).parent / "data"
MIN_WINDOWS = 2
CLOSE_FACE, CLOSE_SIDE = 42, 64  # pixels, of a face and of the picture in which it is looked at closely
# Where YuNet's box and eyes lie in a cascade's square, as shares of its side. The classifiers know boxes of that shape.
FRONTAL = Face(np.array([0.09, -0.01, 0.82, 1.07]), 0.36 * TEMPLATE + (0.5, 0.39))
NOSE_ASIDE = np.outer([0, 0, 1, 0, 0], [-0.5, 0])
PROFILE = Face(np.array([0.16, 0.1, 0.64, 0.87]), 0.25 * (TEMPLATE + NOSE_ASIDE) + (0.33, 0.45))


def has_cascades() -> bool:
    """They come with OpenCV's contrib wheels, which any other OpenCV wheel overwrites."""
    return hasattr(cv2, "CascadeClassifier") and any(CASCADES.glob("haarcascade_*.xml"))


def load_cascade(name: str) -> cv2.CascadeClassifier:
    """One of the cascades that come with OpenCV, such as `eye`."""
    if not has_cascades():
        raise ModelError(
            f"this needs Haar cascades, which the loaded cv2 {cv2.__version__} lacks: run "
            "`pip install --force-reinstall --no-deps opencv-contrib-python-headless`"
        )
    return cv2.CascadeClassifier(str(CASCADES / f"haarcascade_{name}.xml"))


class FaceCascades:
    """One cascade proposes faces, and another looks at each closely.

    A face's confidence is the number of overlapping windows in which the two found it.
    """

    def __init__(self) -> None:
        self._first, self._second = load_cascade("frontalface_alt2"), load_cascade("frontalface_alt")
        self._profile = load_cascade("profileface")
        self._lock = threading.Lock()  # A cascade keeps working memory between calls.

    def __call__(self, grey: np.ndarray, lean: float = 0, margin: int = 0) -> list[Face]:
        """A `lean` finds heads that lean by so many degrees, and a `margin` those that the frame cuts."""
        height, width = grey.shape
        to_shown = cv2.getRotationMatrix2D((width / 2, height / 2), lean, 1) + np.array([0, 0, margin])
        grey = _warped(grey, to_shown, width + 2 * margin, height + 2 * margin)
        back, faces = cv2.invertAffineTransform(to_shown), []
        with self._lock:
            windows = np.reshape(self._first.detectMultiScale(grey, 1.1, 0, minSize=(20, 20)), (-1, 4))
            for group in _grouped(windows):
                square = group.mean(axis=0)
                faces.append(_face(FRONTAL, square, len(group) + self._look_closely(grey, square), back))
        return faces

    def profiles(self, grey: np.ndarray) -> list[Face]:
        """Faces that are turned far to one side. The cascade knows one side, so it is shown a mirror image too."""
        faces, height, width = [], *grey.shape
        for mirror in np.eye(2, 3), np.array([[-1.0, 0, width - 1], [0, 1, 0]]):
            with self._lock:
                found = self._profile.detectMultiScale(
                    _warped(grey, mirror, width, height), 1.1, 0, minSize=(30, 30)
                )
            faces += [
                _face(PROFILE, one.mean(axis=0), len(one), mirror)
                for one in _grouped(np.reshape(found, (-1, 4)))
            ]
        return faces

    def _look_closely(self, grey: np.ndarray, square: np.ndarray) -> int:
        scale = CLOSE_FACE / square[2]
        shift = CLOSE_SIDE / 2 - scale * (square[:2] + square[2:] / 2)
        smooth = cv2.GaussianBlur(grey, (0, 0), 0.4 / scale)
        close = _warped(smooth, np.column_stack([scale * np.eye(2), shift]), CLOSE_SIDE, CLOSE_SIDE)
        return len(self._second.detectMultiScale(close, 1.05, 0, minSize=(30, 30), maxSize=(56, 56)))


def _warped(grey: np.ndarray, transform: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.warpAffine(grey, transform, (width, height), borderValue=cv2.mean(grey))


def _grouped(windows: np.ndarray) -> Iterator[np.ndarray]:
    """The windows of each face. OpenCV's own grouping would drop a small face that is held in front of a large one."""
    windows = np.unique(windows, axis=0)  # Threads find them in any order.
    while len(windows):
        centres, sides = windows[:, :2] + windows[:, 2:] / 2, windows[:, 2]
        near = np.abs(centres[:, None] - centres).max(axis=2) < np.maximum.outer(sides, sides) / 4
        same = near & (np.abs(np.log(sides[:, None] / sides)) < np.log(1.7))
        if (group := same[same.sum(axis=1).argmax()]).sum() < MIN_WINDOWS:
            return
        yield windows[group]
        windows = windows[~same[group].any(axis=0)]


def _face(usual: Face, square: np.ndarray, windows: int, to_picture: np.ndarray) -> Face:
    return replace(usual, confidence=windows).scaled(square[2]).moved(square[:2]).transformed(to_picture)
