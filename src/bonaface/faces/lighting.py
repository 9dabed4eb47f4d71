"""The light on a face: its colour, its strength and the sensor's noise. The classifiers are shown none of them."""

from typing import NamedTuple

import cv2
import numpy as np

from bonaface.faces.geometry import Face, FaceImage, crop, region_transform

MIN_LEVEL, MAX_GAIN = 140, 8  # A darker picture is brightened to this level. Most lie between it and 200.
# The deviation of noise in the brightened picture, and the sigma that takes it away.
NOISY, SMOOTHING = 4.0, 0.8
# It gives white noise its own deviation, and shading nothing.
CURVATURE = np.outer([1, -2, 1], [1, -2, 1]) / 6
SKIN = (0.5, 1.6, 1.4)


class Balanced(NamedTuple):
    """A picture without its grain, the `gains` that make its light white and bright, and its skin's redness."""

    image: FaceImage
    gains: np.ndarray
    redness: float


def balanced(image: FaceImage) -> Balanced:
    pixels, face = image
    light = illuminant(pixels)
    gains = np.minimum(max(light.mean(), MIN_LEVEL) / light, MAX_GAIN)
    # The classifiers take grain for a screen's pixels.
    clean = cv2.GaussianBlur(pixels, (0, 0), SMOOTHING) if gains.mean() * noise(*image) > NOISY else pixels
    return Balanced(FaceImage(clean, face), gains, redness(image, light)[1])


def illuminant(pixels: np.ndarray) -> np.ndarray:
    """The light's red, green and blue, by the fourth-power mean of each channel (shades of grey)."""
    step = max(max(pixels.shape) // 64, 1)
    return np.array(cv2.mean(np.square(np.square(pixels[::step, ::step], dtype=np.float32)))[:3]) ** 0.25 + 1


def scaled(pixels: np.ndarray, gains: np.ndarray) -> np.ndarray:
    return cv2.LUT(pixels, np.clip(np.outer(np.arange(256), gains) + 0.5, 0, 255).astype(np.uint8)[:, None])


def noise(pixels: np.ndarray, face: Face) -> float:
    """The deviation of the sensor's noise on the face."""
    skin = face.cut(-0.25, pixels)[:64, :64].astype(np.float32)
    return float(np.median(np.abs(cv2.filter2D(skin, -1, CURVATURE)))) / 0.6745 if skin.size else 0


def redness(image: FaceImage, light: np.ndarray) -> tuple[float, float]:
    """The log of the skin's red over its blue: as it is, and once the light is made white. Both are about 0.3."""
    red, _, blue = crop(image.pixels, region_transform(image.face, *SKIN, size=8), 8).mean(axis=(0, 1)) + 1
    return float(np.log(red / blue)), float(np.log(red / blue * light[2] / light[0]))
