"""The same person on another day: in other clothes, another room and another light."""

from functools import cache

import cv2
import numpy as np

from bonaface.visible.simulation.canvas import Canvas, over, saturate, to_levels, to_light
from bonaface.visible.simulation.scenery import HEAD, SHOULDERS, add_hand, room, skin_colour

# A camera sets its own exposure and white balance, so within one room its picture changes less. A large change
# of tone with the room unchanged is what a picture of that room looks like.
SAME_ROOM = 0.4


@cache
def _normals(resolution: int) -> np.ndarray:
    """Of an egg with a nose and eye sockets."""
    canvas = Canvas(resolution, np.random.default_rng(0))
    x, y = canvas.grid
    depth = 1.1 * np.sqrt(np.maximum(1 - (x / 1.3) ** 2 - ((y - 0.15) / 1.9) ** 2, 0))
    depth += 0.32 * np.exp(-((x / 0.17) ** 2) - ((y - 0.45) / 0.3) ** 2)
    depth -= 0.13 * np.exp(-(((abs(x) - 0.5) / 0.3) ** 2) - (y / 0.2) ** 2)
    down, across = np.gradient(canvas.blur(depth, 0.07), 1 / resolution)
    normals = np.dstack([-across, -down, np.ones_like(depth)])
    return normals / np.linalg.norm(normals, axis=2, keepdims=True)


def _lamp(canvas: Canvas, strength: float) -> np.ndarray:
    """What a coloured lamp from one side multiplies a head by."""
    rng = canvas.rng
    direction = np.array([[rng.normal(0, 0.8), rng.normal(-0.2, 0.5), 0.6]])
    shading = np.maximum(cv2.transform(_normals(canvas.resolution), direction), 0)
    share = min(strength * rng.uniform(0, 0.8), 0.9)
    return canvas.paint(share * canvas.tint(0.1 * strength) / canvas.face(shading).mean(), shading) + (
        1 - share
    )


def another_day(canvas: Canvas, picture: np.ndarray, background: np.ndarray | None = None) -> np.ndarray:
    rng, (x, y) = canvas.rng, canvas.grid
    strength = float(np.sqrt(rng.random()))
    if canvas.chance(0.5):
        picture = cv2.flip(picture, 1)
    body = canvas.polygon(HEAD, SHOULDERS, softness=rng.uniform(0.1, 0.2))
    if canvas.chance(0.4):
        below_collar = np.clip(3 * (y - 2.2 - 0.7 * np.exp(-(x**2) / 0.6)), 0, 1)
        folds = 1 + rng.uniform(0, 1.5) * (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) - 0.5)
        picture = over(picture, canvas.paint(canvas.colour(0.2), folds), below_collar * body)
    if background is None and canvas.chance(0.5):
        background = room(canvas)
    if background is None:
        background, strength = picture, SAME_ROOM * strength
    behind = to_light(background) * canvas.factor(0.6 * strength)
    light = over(behind, to_light(picture) * _lamp(canvas, strength), body)
    light = cv2.transform(light, np.diag(canvas.factor(0.4 * strength) * canvas.tint(0.08 * strength)))
    return saturate(to_levels(light), canvas.factor(0.15 * strength)).clip(0, 1)


def gesture(canvas: Canvas, picture: np.ndarray) -> np.ndarray:
    """Now and then with a raised hand, so that a hand alone does not mean an attack."""
    rng = canvas.rng
    if not canvas.chance(0.15):
        return picture
    grip = rng.choice([-1, 1]) * rng.uniform(0.5, 2.2), rng.uniform(1.5, 2.8)
    return add_hand(canvas, picture, grip, (0, 1), skin_colour(canvas, picture))
