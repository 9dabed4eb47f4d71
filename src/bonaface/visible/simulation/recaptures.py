"""A person's picture held up to the camera: a print, a cut-out, or a phone or tablet."""

import cv2
import numpy as np

from bonaface.visible.simulation.canvas import Canvas, over, rectangle, rotation
from bonaface.visible.simulation.media import reproduce
from bonaface.visible.simulation.scenery import HEAD, SHOULDERS, add_hand, room, skin_colour, wall
from bonaface.visible.simulation.variations import another_day

ASPECTS = (0.7, 1.3, 1.4, 1.9)  # height over width: landscape, tablet, paper, phone


class Sheet:
    """A rectangle with the face on it, of random size, seen a little from the side."""

    def __init__(self, canvas: Canvas) -> None:
        rng = canvas.rng
        width = rng.uniform(2.4, 6.0)
        height = max(width * rng.choice(ASPECTS), 3.4)
        left = rng.normal(0, 0.12) * (width - 2) - width / 2
        top = -1.2 - rng.uniform(0.25, 0.6) * (height - 3)
        self.corners = np.array([(left, top), (left + width, top + height)])
        flat = rectangle(self.corners)[::4]
        seen = (flat + rng.normal(0, 0.025 * width, (4, 2))) @ rotation(rng.normal(0, 0.07))
        self._tilt = cv2.getPerspectiveTransform(flat.astype(np.float32), seen.astype(np.float32))
        self._canvas = canvas

    def place(self, points: np.ndarray) -> np.ndarray:
        return cv2.perspectiveTransform(points[None], self._tilt)[0]

    def mask(self, margin: float | np.ndarray = 0.0, radius: float = 0.0) -> np.ndarray:
        corners = self.corners + np.array([[-1], [1]]) * margin
        return self._canvas.polygon(self.place(rectangle(corners, radius)))


def _behind(canvas: Canvas, picture: np.ndarray) -> np.ndarray:
    """The enrolment's own scene, or a room, perhaps with the attacker's chest in it."""
    rng = canvas.rng
    if canvas.chance(0.3):
        centre = canvas.to_pixels(rng.normal((0, 0.3), 0.2))
        return canvas.zoom(another_day(canvas, picture), rng.uniform(1, 1.5), centre)
    if canvas.chance(0.5):
        return room(canvas)
    chest = rectangle(rng.uniform([(-5, -8), (1.5, 9)], [(-1.5, 0), (5, 9)]), radius=1.4)
    shirt = canvas.paint(canvas.colour(0.15), 1 + 0.12 * canvas.waves(7))
    return over(room(canvas), shirt, canvas.polygon(chest, softness=0.035))


def _hold(canvas: Canvas, scene: np.ndarray, sheet: Sheet, skin: np.ndarray) -> np.ndarray:
    rng, ((left, top), (right, bottom)) = canvas.rng, sheet.corners
    x, y = rng.uniform(left, right), rng.uniform(0.7 * top + 0.3 * bottom, bottom, 2)
    grips = sheet.place(np.array([(left, y[0]), (right, y[1]), (x, bottom)]))
    directions = (-1, 0.3), (1, 0.3), (0, 1)
    for side in rng.permutation(3)[: rng.integers(1, 3)]:
        scene = add_hand(canvas, scene, grips[side], directions[side], skin)
    return scene


def held_up(canvas: Canvas, picture: np.ndarray) -> np.ndarray:
    """A scene with the picture in it. Its edges give it away, so its own artefacts may be faint."""
    rng = canvas.rng
    portrait = another_day(canvas, picture, wall(canvas) if canvas.chance(0.4) else None)
    scene, sheet = _behind(canvas, picture), Sheet(canvas)
    shown = sheet.mask()
    match rng.choice(["trimmed", "cut-out", "bordered", "screen"], p=[0.18, 0.12, 0.25, 0.45]):
        case "cut-out":
            shown *= canvas.polygon(0.92 * HEAD, SHOULDERS)
        case "bordered":
            scene = over(scene, canvas.paint(canvas.colour(0.02, 0.65)), sheet.mask(rng.uniform(0.08, 0.45)))
        case "screen":
            bezel = rng.uniform(0.08, 0.4) + np.array([0, rng.uniform(0, 0.6)])
            scene = over(scene, canvas.paint(rng.uniform(0, 0.5)), sheet.mask(bezel + 0.04, radius=0.4))
            scene = over(scene, canvas.paint(rng.uniform(0, 0.15)), sheet.mask(bezel, radius=0.36))
            scene *= rng.uniform(0.5, 1)  # The camera exposes for the bright screen.
    scene = over(scene, reproduce(canvas, portrait, rng.uniform(0.1, 1)), shown)
    if canvas.chance(0.7):
        scene = _hold(canvas, scene, sheet, skin_colour(canvas, portrait) * rng.uniform(0.7, 1.3))
    return scene.clip(0, 1)
