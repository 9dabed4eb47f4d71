"""A frame, the limits on media, and how frames are chosen from a clip."""

from dataclasses import dataclass

import cv2
import numpy as np

from bonaface.errors import LimitError, MediaError

MAX_PIXELS = 120_000_000
MAX_VIDEO_PIXELS = 8192 * 4320
MAX_SECONDS = 30 * 60
MAX_FRAMES = MAX_SECONDS * 120
# Larger pictures are reduced by a whole factor, but never to fewer pixels than this on their long side.
WORKING_SIDE = 960


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright uint8 RGB picture, its number in its clip, and how many source pixels each of its own spans."""

    pixels: np.ndarray
    index: int = 0
    scale: float = 1.0


def reduction(width: int, height: int) -> int:
    """The power of two by which a picture of this size is reduced."""
    return 1 << max((max(width, height) // WORKING_SIDE).bit_length() - 1, 0)


def check_size(name: str, width: int, height: int, limit: int = MAX_PIXELS) -> None:
    if width * height > limit:
        raise LimitError(f"{name}: {width}x{height} pixels is over the limit of {limit // 10**6} megapixels")


def spread(length: int, count: int) -> list[int]:
    """Up to `count` indices, evenly spaced from the first to the last."""
    return np.linspace(0, length - 1, min(count, length)).round().astype(int).tolist()


def frame_from_array(array: np.ndarray, index: int = 0) -> Frame:
    """Take a grey, RGB or RGBA uint8 array. The frame holds a copy, since cameras reuse their buffers."""
    if not isinstance(array, np.ndarray):
        raise MediaError(f"a frame must be a uint8 RGB array, not {type(array).__name__}")
    channels = 1 if array.ndim == 2 else array.shape[-1] if array.ndim == 3 else 0
    if array.dtype != np.uint8 or channels not in (1, 3, 4) or array.size == 0:
        raise MediaError(
            "an array must be uint8 RGB, 0 to 255, of shape (height, width, 3), "
            f"not {array.dtype} of shape {array.shape}"
        )
    height, width = array.shape[:2]
    check_size("the array", width, height)
    factor = reduction(width, height)
    if factor > 1:
        size = (max(width // factor, 1), max(height // factor, 1))
        array = cv2.resize(array, size, interpolation=cv2.INTER_AREA)
    if channels == 3:
        return Frame(array.copy(), index, factor)
    return Frame(
        cv2.cvtColor(array, cv2.COLOR_GRAY2RGB if channels == 1 else cv2.COLOR_RGBA2RGB), index, factor
    )
