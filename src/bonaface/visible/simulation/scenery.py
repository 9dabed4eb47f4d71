"""Things to put around a face: walls, rooms and hands."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from bonaface.visible.simulation.canvas import Canvas, over, rotation

HEAD = np.column_stack([1.35 * np.cos(np.arange(24) * np.pi / 12), 2.0 * np.sin(np.arange(24) * np.pi / 12)])
SHOULDERS = np.array(
    [(-0.9, 1), (0.9, 1), (1.1, 2.1), (2.9, 2.9), (3.6, 6), (-3.6, 6), (-2.9, 2.9), (-1.1, 2.1)]
)


def wall(canvas: Canvas) -> np.ndarray:
    return canvas.paint(canvas.colour(0.06, darkest=0.4), 1 + 0.1 * canvas.waves())


def room(canvas: Canvas) -> np.ndarray:
    """A cluttered background. Its doors and monitors teach that an edge behind a person is not an attack."""
    rng, picture = canvas.rng, wall(canvas)
    for _ in range(int(90 * rng.random() ** 2)):
        sides = np.exp(rng.normal(-0.3, 0.9, 2)) * canvas.resolution
        angle = rng.normal(0, 4) if canvas.chance(0.75) else rng.uniform(0, 180)
        box, colour = (
            (rng.uniform(0, canvas.size, 2).tolist(), sides.tolist(), angle),
            canvas.colour(0.07).tolist(),
        )
        if canvas.chance(0.25):
            cv2.ellipse(picture, box, colour, -1)
        else:
            cv2.fillPoly(picture, [cv2.boxPoints(box).astype(np.int32)], colour)
    picture *= canvas.paint(1, 1 + 0.08 * canvas.waves(6) + 0.03 * canvas.waves(40))
    return canvas.blur(picture, rng.uniform(0.02, 0.065)).clip(0, 1)


def skin_colour(canvas: Canvas, picture: np.ndarray) -> np.ndarray:
    (left, top), (right, bottom) = canvas.to_pixels([(-0.65, 0.15), (0.65, 0.8)]).astype(int)
    return np.median(picture[top:bottom, left:right], axis=(0, 1))


def add_hand(
    canvas: Canvas, picture: np.ndarray, grip: ArrayLike, away: ArrayLike, skin: np.ndarray
) -> np.ndarray:
    """Draw fingers that end at `grip`, on an arm that leaves roughly in the direction `away`."""
    rng = canvas.rng
    finger = rng.uniform(0.3, 0.9)
    along = np.asarray(away) / np.linalg.norm(away) @ rotation(rng.normal(0, 0.4))
    palm = grip + 3.5 * finger * along
    limbs = [(palm, palm + 6 * (along + np.array([0, rng.uniform(0, 1.2)])), 3.3 * finger)]
    count = rng.integers(1, 5)
    for place in np.arange(count) - (count - 1) / 2:
        aside = place * finger * along @ rotation(np.pi / 2)
        tip = grip + 1.1 * aside - along * rng.uniform(-0.5, 1) * min(finger, 0.5)
        limbs.append((palm + 0.8 * aside, tip, finger))
    for start, end, width in limbs:
        mask = canvas.stroke(start, end, width)
        roundness = 0.25 + 0.8 * cv2.blur(mask, (max(int(0.6 * width * canvas.resolution), 1),) * 2)
        picture = over(picture, canvas.paint(skin * rng.uniform(0.85, 1.15), roundness), mask)
    return picture
