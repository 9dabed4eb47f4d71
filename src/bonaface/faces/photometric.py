"""Photometric normalisation. Each of `METHODS` takes a uint8 RGB crop and gives a grey one, as uint8 RGB."""

from collections.abc import Callable

import cv2
import numpy as np

# The methods' filter widths are for a face of about this many pixels, and are scaled to the crop.
REFERENCE_SIDE = 128


def _grey(crop: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma * len(image) / REFERENCE_SIDE)


def _to_pixels(image: np.ndarray, limit: float) -> np.ndarray:
    levels = np.round(127.5 + 127.5 * np.clip(image / limit, -1, 1)).astype(np.uint8)
    return cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB)


def tan_triggs(crop: np.ndarray) -> np.ndarray:
    """Gamma correction, a difference of Gaussians and contrast equalisation (Tan and Triggs)."""
    power, limit = 0.1, 10.0
    image = _grey(crop) ** 0.2
    image = _blur(image, 1) - _blur(image, 2)
    for cap in (np.inf, limit):
        image /= max(np.mean(np.minimum(np.abs(image), cap) ** power) ** (1 / power), 1e-4)
    return _to_pixels(limit * np.tanh(image / limit), limit)


def retina(crop: np.ndarray) -> np.ndarray:
    """Two rounds of local light adaptation, then a difference of Gaussians, truncated (Vu and Caplier)."""
    image = _grey(crop)
    for sigma in (1, 3):
        adaptation = _blur(image, sigma) + image.mean() / 2
        image = (image.max() + adaptation) * image / np.maximum(image + adaptation, 1e-4)
    image = _blur(image, 0.5) - _blur(image, 4)
    return _to_pixels(image / max(image.std(), 1e-2), 5.0)


def local_contrast(grey: np.ndarray, sigma: float) -> np.ndarray:
    """A uint8 grey picture with the same contrast in every part of it, whatever the light and the skin's tone."""
    levels = np.log(grey.astype(np.float32) + 4)
    detail = levels - cv2.GaussianBlur(levels, (0, 0), sigma)
    detail /= np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), sigma)) + 0.03
    return np.clip(128 + 45 * detail, 0, 255).astype(np.uint8)


METHODS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "none": np.asarray,
    "tan-triggs": tan_triggs,
    "retina": retina,
}
