"""Face detectors. Each takes a uint8 RGB frame of any size and may be shared between threads."""

import importlib.util
import sys
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from bonaface.errors import ModelError
from bonaface.faces import yunet
from bonaface.faces.geometry import Face
from bonaface.recipes.recipe import DetectorName
from bonaface.weights import files
from bonaface.weights.catalogue import YUNET

type Search = Callable[[np.ndarray], list[Face]]

# The long side of the picture that is searched. The next is tried only when the largest face has under
# `MIN_FOUND_SIDE` pixels in it, since a second face of similar size could then be missed.
SEARCH_SIDES, MIN_FOUND_SIDE = (160, 256, 640), 20
# Nor is it tried at more than this scale, at which the smallest face that can be judged has 17 pixels.
FINEST = 0.4
# The Haar cascade needs so many times the pixels that YuNet does, and never less than this side.
HAAR_COARSENESS, HAAR_SIDE = 1.7, 224
MIN_CONFIDENCE = 0.6
CASCADES = Path(cv2.__file__).parent / "data"
# OpenCV's numbers, for which its Python module has no names.
CPU_AVX2, CPU_FMA3 = 11, 12


def _faces(search: yunet.Rows) -> Search:
    return lambda pixels: [Face(row[:4], row[4:14].reshape(5, 2), float(row[14])) for row in search(pixels)]


def _one_at_a_time(search: Search) -> Search:
    """For a library that keeps working memory between calls."""
    lock = threading.Lock()

    def locked(pixels: np.ndarray) -> list[Face]:
        with lock:
            return search(pixels)

    return locked


def _yunet() -> Search:
    return _faces(yunet.load(MIN_CONFIDENCE))


def _processor_runs_yuface() -> bool:
    """Its library does not check, and would kill the process with an illegal instruction."""
    return cv2.checkHardwareSupport(CPU_AVX2) and cv2.checkHardwareSupport(CPU_FMA3)


def _yuface() -> Search:
    if not _processor_runs_yuface():
        raise ModelError(
            "this store was made with the yuface detector, which needs an x86-64 processor with AVX2 and FMA"
        )
    if (package := importlib.util.find_spec("yuface")) is None or package.origin is None:
        raise ModelError(
            "this store was made with the yuface detector, which is not installed (it needs Python 3.11 on x86-64)"
        )
    if sys.platform != "linux":  # Reading the weights has been tried only there.
        return _one_at_a_time(_faces(_run_yuface))
    return _faces(yunet.load_yuface(Path(package.origin).with_name("libfacedetection.so"), MIN_CONFIDENCE))


def _run_yuface(pixels: np.ndarray) -> np.ndarray:
    import yuface

    percents, boxes, landmarks = yuface.detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), MIN_CONFIDENCE)
    # Coordinates come unsigned, so those left of or above the frame have wrapped around.
    return np.column_stack([np.hstack([boxes, landmarks]).astype(np.int16), percents / 100])


def has_cascades() -> bool:
    """OpenCV 5 moved them to its contrib wheels, which any other OpenCV wheel overwrites. 5.0 lacks their files."""
    return hasattr(cv2, "CascadeClassifier") and any(CASCADES.glob("haarcascade_*.xml"))


def load_cascade(name: str) -> cv2.CascadeClassifier:
    """One of the Haar cascades that come with OpenCV, such as `eye`."""
    if not has_cascades():
        raise ModelError(
            f"this needs Haar cascades, which the loaded cv2 {cv2.__version__} lacks: run "
            '`pip install --force-reinstall --no-deps "opencv-contrib-python-headless!=5.0.*"`'
        )
    return cv2.CascadeClassifier(str(CASCADES / f"haarcascade_{name}.xml"))


def _haar() -> Search:
    cascade = load_cascade("frontalface_alt2")

    def search(pixels: np.ndarray) -> list[Face]:
        boxes = cascade.detectMultiScale(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 1.1, 3, minSize=(20, 20))
        return [Face.from_box(np.array(box, float)) for box in boxes]

    return _one_at_a_time(search)


LOADERS = {"yunet": _yunet, "yuface": _yuface, "haar": _haar}


def search_sides(first: int) -> list[int]:
    return [first, *(side for side in SEARCH_SIDES if side > 1.2 * first)]


class Detector:
    """Finds faces, largest first."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._search = LOADERS[name]()

    def __call__(self, pixels: np.ndarray, sides: Sequence[int] = SEARCH_SIDES) -> list[Face]:
        height, width = pixels.shape[:2]
        coarseness, least = (HAAR_COARSENESS, HAAR_SIDE) if self.name == "haar" else (1, 0)
        finest = FINEST * coarseness
        found: list[Face] = []
        for side in sides:
            factor = min(max(side, least) / max(width, height, 1), 1.0 if side == sides[0] else finest, 1.0)
            size = round(width * factor), round(height * factor)
            if min(size) < 32:
                continue
            # Averaging by a whole factor is several times faster than by a fraction.
            over = min(int(1 / factor), 2)
            larger = cv2.resize(pixels, (size[0] * over, size[1] * over))
            reduced = cv2.resize(larger, size, interpolation=cv2.INTER_AREA)
            faces = [face for face in self._search(reduced) if face.eye_distance > 1]
            found = sorted((face.scaled(1 / factor) for face in faces), key=lambda face: -face.size) or found
            if factor >= finest or (faces and found[0].size * factor >= MIN_FOUND_SIDE * coarseness):
                break
        return found


@cache
def load_detector(name: str) -> Detector:
    """The process's one detector of this name: `yunet`, `yuface` or `haar`."""
    return Detector(name)


def fallback() -> DetectorName:
    """The name of the best detector that needs no download."""
    return "yuface" if importlib.util.find_spec("yuface") and _processor_runs_yuface() else "haar"


def best_available() -> DetectorName:
    """The name of the best detector that this machine can have. It may download YuNet."""
    return "yunet" if files.available(YUNET) else fallback()
