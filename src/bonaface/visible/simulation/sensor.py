"""The camera that sees both a person and pictures of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bonaface.faces.geometry import TEMPLATE, Face, FaceImage
from bonaface.visible.simulation.canvas import Canvas, rotation, saturate

GRAIN_SIZE, GRAIN_LEVEL = 0.03, 0.015


@dataclass(frozen=True, eq=False)
class Sensor:
    """`grain` is the noise and compression of a real frame."""

    grain: np.ndarray
    monochrome: bool

    @classmethod
    def behind(cls, canvas: Canvas, picture: np.ndarray, monochrome: bool) -> tuple[Self, np.ndarray]:
        """The camera of a picture, and the scene without its grain.

        A camera adds its grain after a recapture. Were it blurred with the scene, being clean would mean an attack.
        """
        grain = np.clip(picture - canvas.blur(picture, GRAIN_SIZE), -GRAIN_LEVEL, GRAIN_LEVEL)
        return cls(grain, monochrome), picture - grain

    def film(self, canvas: Canvas, scene: np.ndarray) -> FaceImage:
        """What it and a detector make of a scene: a little soft, noisy, perhaps cut off, its landmarks astray."""
        rng = canvas.rng
        picture = canvas.blur(scene, rng.uniform(0.001, 0.016))
        picture += 0.7 * np.roll(self.grain, rng.integers(canvas.size, size=2).tolist(), (0, 1))
        picture += canvas.paint(rng.uniform(0, 2 / 255), rng.standard_normal(picture.shape[:2], np.float32))
        picture = saturate(picture, 0) if self.monochrome else picture
        pixels = (picture.clip(0, 1) * 255 + 0.5).astype(np.uint8)
        astray = TEMPLATE @ rotation(rng.normal(0, 0.05)) * np.exp(rng.normal(0, 0.09)) + rng.normal(
            0, 0.08, 2
        )
        landmarks = canvas.to_pixels(astray)
        if canvas.chance(0.5):
            edges = rng.uniform([(-6, -2.6), (1.6, 2.1)], [(-1.6, -0.6), (6, 4.5)])
            (left, top), (right, bottom) = np.maximum(canvas.to_pixels(edges), 0).astype(int)
            pixels, landmarks = pixels[top:bottom, left:right], landmarks - (left, top)
        return FaceImage(pixels, Face(Face.from_eyes(landmarks[:2]).box, landmarks))
