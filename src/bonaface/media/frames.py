"""A frame, the limits on media, and how frames are chosen from a clip."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from bonaface.errors import LimitError, MediaError

MAX_PIXELS = 120_000_000
MAX_VIDEO_PIXELS = 8192 * 4320
MAX_SECONDS = 30 * 60
MAX_FRAMES = MAX_SECONDS * 120
# Larger pictures are reduced by a whole factor, but never to fewer pixels than this on their long side.
WORKING_SIDE = 960
GROUP_SIDE = 3840  # The same for a picture of many people, whose faces are small.


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright uint8 RGB picture.

    Attributes
    ----------
    index : its number in its clip.
    scale : how many source pixels each of its own spans.
    seconds : its time, from its file or from the caller, or NaN if neither gave one.
    from_array : whether a caller said what order its colours are in, where a file would have known.
    """

    pixels: np.ndarray
    index: int = 0
    scale: float = 1.0
    seconds: float = math.nan
    from_array: bool = False

    def reduced(self, factor: int) -> Frame:
        return replace(self, pixels=_reduced(self.pixels, factor), scale=self.scale * factor)


def _reduced(pixels: np.ndarray, factor: int) -> np.ndarray:
    size = (max(pixels.shape[1] // factor, 1), max(pixels.shape[0] // factor, 1))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) if factor > 1 else pixels


def reduction(width: int, height: int, side: int = WORKING_SIDE) -> int:
    """The power of two by which a picture of this size is reduced."""
    return 1 << max((max(width, height) // side).bit_length() - 1, 0)


def check_size(name: str, width: int, height: int, limit: int = MAX_PIXELS) -> None:
    if width * height > limit:
        raise LimitError(f"{name}: {width}x{height} pixels is over the limit of {limit // 10**6} megapixels")


def spread(length: int, count: int) -> list[int]:
    """Up to `count` indices, evenly spaced from the first to the last."""
    return np.linspace(0, length - 1, min(count, length)).round().astype(int).tolist()


def frame_from_array(array: np.ndarray, index: int = 0, side: int = WORKING_SIDE) -> Frame:
    """Take a grey, RGB or RGBA uint8 array. The frame holds a copy, since cameras reuse their buffers."""
    channels = 1 if array.ndim == 2 else array.shape[-1] if array.ndim == 3 else 0
    if array.dtype != np.uint8 or channels not in (1, 3, 4) or array.size == 0:
        raise MediaError(
            "an array must be uint8 RGB, 0 to 255, of shape (height, width, 3), "
            f"not {array.dtype} of shape {array.shape}"
        )
    height, width = array.shape[:2]
    check_size("the array", width, height)
    factor = reduction(width, height, side)
    array = _reduced(array, factor)
    if channels == 3:
        return Frame(array.copy(), index, factor)
    return Frame(
        cv2.cvtColor(array, cv2.COLOR_GRAY2RGB if channels == 1 else cv2.COLOR_RGBA2RGB), index, factor
    )
