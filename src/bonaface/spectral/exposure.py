"""Whether a capture is too dark or too bright to judge, from its raw values.

Both tests ask about the sensor and not the skin: dark skin in a well-exposed capture is far above the noise.
"""

import numpy as np

from bonaface.results import Box, Reason

MIN_COUNTS = 6
MIN_SIGNAL_TO_NOISE = 2.5
MAX_CLIPPED = 0.25
# The top of each common sensor's range, whether its bits are stored low or high in 16, and of a float's.
CEILINGS = frozenset(
    {1.0, *(2**bits - 1 for bits in (8, 10, 12, 14, 16)), *(2**16 - 2**spare for spare in (2, 4, 6, 8))}
)


def sample(pixels: np.ndarray, box: Box) -> np.ndarray:
    """A grid of raw values from the middle of a box. Shape (bands, rows, columns)."""
    x, y, width, height = box
    rows = slice(y + height // 5, y + height - height // 5, max(height // 60, 1))
    columns = slice(x + width // 5, x + width - width // 5, max(width // 60, 1))
    return np.array(pixels[:, rows, columns])


def is_black(values: np.ndarray) -> bool:
    """Even the brightest band is lost in rounding or in noise."""
    brightest = values[values.mean(axis=(1, 2), dtype=np.float64).argmax()].astype(np.float64)
    steps = np.abs(np.diff(brightest, axis=1))
    noise = float(np.median(steps)) if steps.size else 0.0
    return bool(
        brightest.mean() <= max(MIN_SIGNAL_TO_NOISE * noise, 0 if values.dtype.kind == "f" else MIN_COUNTS)
    )


def clipped_share(values: np.ndarray) -> float:
    """The share of pixels at which some band is at the sensor's ceiling.

    An unusual ceiling shows itself as the same greatest value in most bands.
    """
    at_top = values == values.max()
    is_ceiling = values.max().item() in CEILINGS or at_top.any(axis=(1, 2)).mean() > 0.5
    return float(at_top.any(axis=0).mean()) if is_ceiling else 0.0


def exposure_fault(values: np.ndarray) -> Reason | None:
    if is_black(values):
        return Reason.TOO_DARK
    return Reason.GLARE if clipped_share(values) > MAX_CLIPPED else None
