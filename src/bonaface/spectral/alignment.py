"""Find the face in a cube, and bring every band of it to one upright square (section 2.1 of the paper)."""

import threading
from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from bonaface.faces.detectors import Detector, Haar
from bonaface.faces.geometry import Face, crop
from bonaface.faces.haar import load_cascade
from bonaface.media.frames import spread

SIDE = 120
# Most faces are found in a thumbnail, at a fifth of the cost. Below this size a second face could be missed.
THUMBNAIL, SMALLEST_IN_THUMBNAIL = 160, 28
# A face of at least this share of the largest one's size is not a bystander's.
RIVAL = 0.6
MAX_ROLL = np.radians(25)

_eye_lock = threading.Lock()


@cache
def _eye_cascade() -> cv2.CascadeClassifier:
    return load_cascade("eye")


def to_bytes(picture: np.ndarray) -> np.ndarray:
    """Linear light as 8 bits, on a curve that keeps the contrast of a dark face by a bright wall."""
    top = max(float(np.quantile(picture[::4, ::4], 0.995)), 1e-30)
    return (255 * np.sqrt(np.clip(picture, 0, top) / top)).astype(np.uint8)


def _views(grey: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    """Pictures to search, likeliest first, each with its map back to `grey` and the least face to trust."""
    height, width = grey.shape
    factor = min(THUMBNAIL / max(height, width), 1)
    if min(height, width) * factor > SMALLEST_IN_THUMBNAIL:
        small = cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        yield small, np.eye(2, 3) / factor, SMALLEST_IN_THUMBNAIL
    yield grey, np.eye(2, 3), 0
    # Each further search is another chance to see a face in clutter, so these trust only a large one.
    even = cv2.createCLAHE(3.0, (4, 4)).apply(grey)
    for degrees in (0, -15, 15):
        back = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
        yield (
            cv2.warpAffine(even, back, (width, height), flags=cv2.WARP_INVERSE_MAP),
            back,
            min(grey.shape) // 6,
        )


class _Squares(Detector):
    """A cascade's own squares, on which spectral models are trained."""

    coarseness, min_side = Haar.coarseness, Haar.min_side

    def __init__(self) -> None:
        self._cascade, self._lock = load_cascade("frontalface_alt2"), threading.Lock()

    def search(self, pixels: np.ndarray) -> list[Face]:
        with self._lock:
            squares = self._cascade.detectMultiScale(pixels, 1.1, 3, minSize=(20, 20))
        return [Face.from_box(np.array(square, float)) for square in squares]


_face_cascade = cache(_Squares)


def find_faces(pixels: np.ndarray) -> list[np.ndarray]:
    """For the largest face and any that rival it, the 2x3 map from the aligned square to the cube."""
    step = max(max(pixels.shape[1:]) // 640, 1)
    grey = to_bytes(pixels[spread(len(pixels), 8), ::step, ::step].mean(axis=0, dtype=np.float32))
    for picture, back, smallest in _views(grey):
        faces = _face_cascade()(picture)
        if faces and faces[0].size >= smallest:
            rivals = [face for face in faces[1:] if _rivals(face, faces[0])]
            return [step * _level(grey, _chain(back, _square(face))) for face in (faces[0], *rivals)]
    return []


def _rivals(face: Face, largest: Face) -> bool:
    apart = np.linalg.norm(face.pose[:, 2] - largest.pose[:, 2]) > largest.size / 2
    return bool(apart and face.size >= RIVAL * largest.size)


def _square(face: Face) -> np.ndarray:
    x, y, width, height = face.box
    return np.array([[width / SIDE, 0, x], [0, height / SIDE, y]])


def _chain(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    return outer @ np.vstack([inner, [0, 0, 1]])


def _level(grey: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """Turn and shift the square until the eyes are level and in their usual place, if both can be found."""
    usual = Face.from_box(np.array([0.0, 0.0, SIDE, SIDE])).landmarks[:2]
    upper = crop(grey, transform, SIDE)[: SIDE * 5 // 8]
    with _eye_lock:
        boxes = np.reshape(_eye_cascade().detectMultiScale(upper, 1.15, 2, maxSize=(40, 40)), (-1, 4))
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    offsets = np.linalg.norm(centres[:, None] - usual, axis=2)
    if len(centres) < 2 or offsets.min(axis=0).max() > SIDE / 8:
        return transform
    eyes = centres[offsets.argmin(axis=0)]
    roll = np.arctan2(*(eyes[1] - eyes[0])[::-1])
    if abs(roll) > MAX_ROLL:
        return transform
    turn = np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    return _chain(transform, np.column_stack([turn, eyes.mean(axis=0) - turn @ usual.mean(axis=0)]))


def bounds(transform: np.ndarray, shape: tuple[int, ...]) -> tuple[int, int, int, int]:
    """The upright box (x, y, width, height) around the aligned square, within a picture of this shape."""
    corners = transform @ np.array([[0, SIDE, 0, SIDE], [0, 0, SIDE, SIDE], [1, 1, 1, 1]])
    left, top = np.maximum(np.floor(corners.min(axis=1)), 0).astype(int).tolist()
    right, bottom = np.minimum(np.ceil(corners.max(axis=1)), shape[::-1]).astype(int).tolist()
    return left, top, right - left, bottom - top


def align(pixels: np.ndarray, transform: np.ndarray | None) -> np.ndarray:
    """Float32 of shape (bands, SIDE, SIDE). Without a transform the whole picture is the face."""
    if transform is None:
        size = (SIDE, SIDE)
        return np.stack([cv2.resize(band, size, interpolation=cv2.INTER_AREA) for band in _floats(pixels)])
    x, y, width, height = bounds(transform, pixels.shape[1:])
    step = max(width // (3 * SIDE), 1)
    inside = (transform - [[0, 0, x], [0, 0, y]]) / step
    window = pixels[:, y : y + height : step, x : x + width : step]
    return np.stack([crop(band, inside, SIDE) for band in _floats(window)])


def _floats(pixels: np.ndarray) -> Iterator[np.ndarray]:
    """Each band as float32. They are read in batches, or each would reread a pixel-interleaved file."""
    for start in range(0, len(pixels), 16):
        yield from np.ascontiguousarray(pixels[start : start + 16].astype(np.float32))
