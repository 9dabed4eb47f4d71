"""What a display or paper does to a picture, which is all that shows when it fills the frame."""

import cv2
import numpy as np

from bonaface.visible.simulation.canvas import Canvas, saturate, to_levels, to_light
from bonaface.visible.simulation.scenery import room


def _s_curve(canvas: Canvas, picture: np.ndarray, steepness: float) -> np.ndarray:
    """Two tone curves, one after the other, make an S about the face's own level."""
    middle = float(canvas.face(picture).mean()) * canvas.rng.uniform(0.7, 1.2)
    black, white = np.tanh(steepness * (np.array([0, 1]) - middle)).tolist()
    return (np.tanh(steepness * (picture - middle)) - black) / (white - black)


def _display(canvas: Canvas, picture: np.ndarray, strength: float) -> np.ndarray:
    """Bright, bluish and never quite black, with the room reflected in it, and with moire."""
    rng, (x, y) = canvas.rng, canvas.grid
    picture = saturate(
        _s_curve(canvas, picture, strength * rng.uniform(0.8, 3)), canvas.factor(0.3 * strength)
    )
    gains = canvas.factor(0.45 * strength, 0.3 * strength) * canvas.tint(0.15 * strength, blue=0.2 * strength)
    black = strength * rng.uniform(0, 0.2) ** 2 * canvas.tint(0.2, blue=0.2)
    light = cv2.transform(to_light(picture), np.column_stack([np.diag(gains), black]))
    if canvas.chance(0.5):
        light += to_light(room(canvas)) * (strength * rng.uniform(0, 0.1))
    if canvas.chance(0.35):
        across, down = 2 * np.pi * rng.uniform(1.5, 10) * np.exp(1j * rng.uniform(0, np.pi, 1)).view(float)
        phase = float(across) * x + float(down) * y + rng.uniform(0, 8) * canvas.waves()
        shift = rng.uniform(0, 1.5)
        light *= 1 + strength * rng.uniform(0.03, 0.15) * cv2.merge(
            [np.sin(phase + n * shift) for n in range(3)]
        )
    return light


def _print(canvas: Canvas, picture: np.ndarray, strength: float) -> np.ndarray:
    """Fewer colours and no deep black, with a printer's streaks."""
    rng = canvas.rng
    picture = _s_curve(canvas, picture, strength * rng.uniform(0.3, 2.4))
    light = to_light(saturate(picture, canvas.factor(0.3 * strength, -0.25 * strength)))
    black, gains = (
        strength * rng.uniform(0.003, 0.09),
        canvas.tint(0.12 * strength) * canvas.factor(0.3, -0.1),
    )
    light = cv2.transform(light, np.column_stack([np.diag((1 - black) * gains), black * gains]))
    if canvas.chance(0.5):
        shape = (canvas.size, 1, 1) if canvas.chance(0.5) else (1, canvas.size, 1)
        light = light * (1 + strength * rng.uniform(0, 0.07) * rng.standard_normal(shape, np.float32))
    return light


def reproduce(canvas: Canvas, picture: np.ndarray, strength: float) -> np.ndarray:
    """On a display or on paper, unevenly lit, perhaps with glare, and out of focus. A `strength` of 1 is typical."""
    rng = canvas.rng
    light = (_display if canvas.chance(0.6) else _print)(canvas, picture, strength)
    light *= canvas.paint(1, np.exp(strength * rng.uniform(0, 0.35) * canvas.waves(2)))
    if canvas.chance(0.35):
        light += canvas.paint(strength * rng.uniform(0, 0.15), canvas.waves().clip(0, 2) ** 2)
    light = canvas.blur(light, rng.uniform(0.014, 0.05))
    if canvas.chance(0.3):  # Bright parts bloom.
        light += rng.uniform(0, 0.3) * cv2.blur(light, (round(rng.uniform(0.35, 1) * canvas.resolution),) * 2)
    return to_levels(light).clip(0, 1)
