"""Parts of an aligned face, as masks over its map."""

import numpy as np

from bonaface.spectral.chroma import MAP_SIDE

_Y, _X = (np.indices((MAP_SIDE, MAP_SIDE)) + 0.5) / MAP_SIDE


def _oval(y: float, width: float, height: float) -> np.ndarray:
    return ((_X - 0.5) / width) ** 2 + ((_Y - y) / height) ** 2 <= 1


def _strip(top: float, bottom: float, inner: float, outer: float) -> np.ndarray:
    """Between two heights, and between two distances to either side of the nose."""
    aside = np.abs(_X - 0.5)
    return (top <= _Y) & (bottom > _Y) & (inner <= aside) & (aside < outer)


FACE = _oval(0.52, 0.40, 0.48)
# Mostly skin, however loosely the face is cropped and whatever the hair.
CORE = _oval(0.55, 0.28, 0.30)
REGIONS = {
    "forehead": _strip(0.08, 0.28, 0, 0.28),
    "eyes": _strip(0.30, 0.48, 0.04, 0.34),
    "cheeks": _strip(0.50, 0.70, 0.10, 0.34),
    "mouth": _strip(0.70, 0.92, 0, 0.22),
}
