"""A cube, what a reader knows of one before it loads it, and the limits on its size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

MAX_BYTES = 2 * 1024**3
MAX_BANDS = 4096


@dataclass(frozen=True, eq=False)
class Cube:
    """`pixels` has shape (bands, height, width) and the file's own type. Wavelengths ascend, in nm."""

    name: str
    pixels: np.ndarray
    wavelengths: np.ndarray


@dataclass(frozen=True, eq=False)
class Stored:
    """An array that is not yet loaded, so that one too large can be refused for the price of its header.

    `band_axis` and `wavelengths` are None where the file does not say.
    """

    shape: tuple[int, ...]
    dtype: np.dtype
    load: Callable[[], np.ndarray]
    band_axis: int | None = None
    wavelengths: Sequence[float] | np.ndarray | None = None


class Unusable(ValueError):
    """What is wrong with a capture. `read_cube` adds its name."""
