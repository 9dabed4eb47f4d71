"""What a camera reads with no light, estimated from captures of faces.

An offset bends the log spectrum of dark skin most. The darkest spot of a face (a pupil, a nostril, hair) reads
the offset plus a share of the light on the face, so a line through many captures meets the offset at no light.
"""

from collections.abc import Sequence

import numpy as np

from bonaface.spectral.regions import CORE

# Dark hair alone can read this share of a face's brightest band, so a smaller estimate is no evidence.
DARK_HAIR = 0.02
STANDARD_ERRORS = 3
# The estimate is only so good: with less light than this share of it, a face's spectrum is mostly its error.
MIN_LIGHT = 0.25


def estimate_black_level(maps: Sequence[np.ndarray]) -> float:
    """One level for all bands, from `ChromaSpace.map` of three captures or more. Zero unless they show one."""
    darkest = np.array([face.min(axis=(0, 1)) for face in maps], np.float64)
    levels = np.array([np.median(face[CORE], axis=0) for face in maps], np.float64)
    dim, bright = np.median(darkest, axis=0).argmin(), np.median(levels, axis=0).argmax()
    # The brightest band follows the exposure. Where that is held constant, only the dim one varies enough.
    # Either line can overshoot, so the one that bounds the level lower is taken.
    lines = [_crossing(levels[:, band], darkest[:, dim]) for band in (bright, dim)]
    black, margin = min(lines, key=sum)
    black = min(black, float(darkest.min()))
    return black if black > max(margin, DARK_HAIR * np.median(levels[:, bright])) else 0.0


def is_lost_in(black: float, face: np.ndarray) -> bool:
    """Whether even the brightest band of a map is barely above the black level."""
    return black > 0 and bool(np.median(face[CORE], axis=0).max() < (1 + MIN_LIGHT) * black)


def _crossing(level: np.ndarray, darkest: np.ndarray) -> tuple[float, float]:
    """Where the least-squares line has darkest = level, as only no light gives, and the margin of error."""
    spread = level - level.mean()
    variation = spread @ spread
    if variation == 0 or (slope := spread @ darkest / variation) >= 1:
        return 0.0, np.inf
    residuals = darkest - darkest.mean() - slope * spread
    black = (darkest.mean() - slope * level.mean()) / (1 - slope)
    leverage = 1 / len(level) + (level.mean() - black) ** 2 / variation
    error = np.sqrt(residuals @ residuals / (len(level) - 2) * leverage) / (1 - slope)
    return float(black), float(STANDARD_ERRORS * error)
