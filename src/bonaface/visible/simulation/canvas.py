"""Drawing in a face's own coordinates: eye distances from the eyes' midpoint, y downwards."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from bonaface.faces.geometry import Face, crop, region_transform

SPAN, CENTRE_Y = 8.5, 0.5
SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Canvas:
    """A square around a face, with `resolution` pixels to an eye distance, and the random numbers for one picture.

    Pictures are float32 RGB from 0 to 1, and masks are float32 from 0 to 1.
    """

    resolution: int
    rng: np.random.Generator

    @property
    def size(self) -> int:
        return round(SPAN * self.resolution)

    @property
    def grid(self) -> tuple[np.ndarray, np.ndarray]:
        """The x of each column and the y of each row, shaped to broadcast."""
        steps = (np.arange(self.size, dtype=np.float32) - self.size / 2) / self.resolution
        return steps[None, :], steps[:, None] + CENTRE_Y

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def to_pixels(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) - (0, CENTRE_Y)) * self.resolution + self.size / 2

    def lift(self, pixels: np.ndarray, face: Face) -> np.ndarray:
        """A frame as a picture on this canvas, mirrored where the frame ends."""
        transform = region_transform(face, CENTRE_Y, SPAN, SPAN, self.size)
        return crop(pixels, transform, self.size, cv2.BORDER_REFLECT).astype(np.float32) / 255

    def blur(self, image: np.ndarray, sigma: float) -> np.ndarray:
        return cv2.GaussianBlur(image, (0, 0), sigma * self.resolution)

    def polygon(self, *outlines: ArrayLike, softness: float = 0.02) -> np.ndarray:
        mask = np.zeros((self.size, self.size), np.uint8)
        for outline in outlines:
            cv2.fillPoly(mask, [self._fixed_point(outline)], 255, cv2.LINE_AA, SUBPIXEL_BITS)
        return self.blur(mask.astype(np.float32) / 255, softness)

    def stroke(self, start: ArrayLike, end: ArrayLike, width: float) -> np.ndarray:
        mask = np.zeros((self.size, self.size), np.uint8)
        a, b = self._fixed_point(np.array([start, end])).tolist()
        cv2.line(mask, a, b, 255, max(int(width * self.resolution), 2), cv2.LINE_AA, SUBPIXEL_BITS)
        return self.blur(mask.astype(np.float32) / 255, 0.025)

    def waves(self, cells: int = 3) -> np.ndarray:
        """A smooth random field, about standard normal."""
        coarse = self.rng.standard_normal((cells, cells), np.float32)
        return cv2.resize(coarse, (self.size, self.size), interpolation=cv2.INTER_CUBIC)

    def paint(self, colour: ArrayLike, shade: np.ndarray | None = None) -> np.ndarray:
        """A picture of one colour or grey level, times `shade`."""
        shade = np.ones((self.size, self.size), np.float32) if shade is None else shade
        return cv2.merge([shade * level for level in np.broadcast_to(colour, 3).tolist()])

    def colour(self, saturation: float, darkest: float = 0.05) -> np.ndarray:
        return np.clip(self.rng.uniform(darkest, 1) + self.rng.normal(0, saturation, 3), 0, 1)

    def factor(self, deviation: float, mean: float = 0.0) -> float:
        """A random gain, whose logarithm is normal."""
        return math.exp(self.rng.normal(mean, deviation))

    def tint(self, deviation: float, blue: float = 0.0) -> np.ndarray:
        """Random gains for red, green and blue, mostly between warm and cold light."""
        cold = self.rng.normal(blue, deviation)
        return np.exp([-cold, self.rng.normal(0, deviation / 3), cold])

    def face(self, image: np.ndarray) -> np.ndarray:
        """The part of a picture from the brows to the mouth."""
        (left, top), (right, bottom) = self.to_pixels([(-0.68, -0.35), (0.68, 1.07)]).astype(int)
        return image[top:bottom, left:right]

    def zoom(self, image: np.ndarray, factor: float, centre: np.ndarray) -> np.ndarray:
        """An image of any size, enlarged about one of its pixels and a little askew."""
        transform = cv2.getRotationMatrix2D(centre.tolist(), self.rng.normal(0, 5), factor)
        transform[:, 2] += self.size / 2 - centre
        return cv2.warpAffine(image, transform, (self.size, self.size), borderMode=cv2.BORDER_REFLECT)

    def _fixed_point(self, points: ArrayLike) -> np.ndarray:
        return np.round(self.to_pixels(points) * 2**SUBPIXEL_BITS).astype(np.int32)


def over(below: np.ndarray, above: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return cv2.blendLinear(below, above, 1 - mask, mask)


def saturate(picture: np.ndarray, saturation: float) -> np.ndarray:
    return cv2.transform(picture, saturation * np.eye(3) + (1 - saturation) / 3)


def to_light(picture: np.ndarray) -> np.ndarray:
    """Levels to amounts of light, which add and multiply as lamps and filters do. A gamma of 2 is near enough."""
    return picture * picture


def to_levels(light: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(light, 0))


def rotation(angle: float) -> np.ndarray:
    """To multiply rows of points by."""
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def rectangle(corners: np.ndarray, radius: float = 0.0) -> np.ndarray:
    """The outline of a rounded rectangle, from its top left and bottom right corners."""
    (left, top), (right, bottom) = corners[0] + radius, corners[1] - radius
    centres = np.repeat([(right, bottom), (left, bottom), (left, top), (right, top)], 4, axis=0)
    angles = (np.arange(4)[:, None] + np.linspace(0, 1, 4)).ravel() * np.pi / 2
    return centres + radius * np.column_stack([np.cos(angles), np.sin(angles)])
