"""The same person on another day, and the camera that sees both them and their recaptures."""

import cv2
import numpy as np

from bonaface.faces.geometry import TEMPLATE, Face
from bonaface.features.extractor import Shot
from bonaface.visible.simulation.canvas import Canvas, over, rotation
from bonaface.visible.simulation.scenery import HEAD, SHOULDERS, add_hand, room, skin_colour


def expose(canvas: Canvas, picture: np.ndarray) -> np.ndarray:
    """Another tone curve, exposure, white balance and saturation."""
    rng = canvas.rng
    gains = np.exp(rng.normal(0, 0.25) + rng.normal(0, 0.07, 3))
    saturation = np.exp(rng.normal(0, 0.3)) if canvas.chance(0.95) else 0.0
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * gains
    return np.clip(
        cv2.transform(np.maximum(picture, 1e-4) ** float(np.exp(rng.normal(0, 0.25))), mixing), 0, 1
    )


def another_day(canvas: Canvas, picture: np.ndarray, background: np.ndarray | None = None) -> np.ndarray:
    """Perhaps other clothes, other light and another room."""
    rng, (x, y) = canvas.rng, canvas.grid
    if canvas.chance(0.5):
        picture = cv2.flip(picture, 1)
    body = canvas.polygon(HEAD, SHOULDERS, softness=rng.uniform(0.1, 0.2))
    if canvas.chance(0.5):
        below_collar = np.clip(3 * (y - 2.2 - 0.7 * np.exp(-(x**2) / 0.6)), 0, 1)
        folds = 1 + rng.uniform(0, 1.5) * (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) - 0.5)
        picture = over(picture, canvas.paint(canvas.colour(0.2), folds), below_collar * body)
    if canvas.chance(0.7):
        light = np.exp(body * (rng.normal(0, 0.35) + rng.normal(0, 0.25) * np.tanh(1.5 * x)))
        picture = picture * canvas.paint(1, light)
    if background is None and canvas.chance(0.6):
        background = room(canvas)
    return np.clip(picture if background is None else over(background, picture, body), 0, 1)


def film(canvas: Canvas, picture: np.ndarray) -> Shot:
    """What a camera and a detector make of a scene: soft, noisy, compressed, cut off, its landmarks astray."""
    rng = canvas.rng
    picture = canvas.blur(expose(canvas, picture), rng.uniform(0.007, 0.032))
    noise = canvas.paint(rng.uniform(0, 4), rng.standard_normal(picture.shape[:2], np.float32))
    pixels = np.clip(picture * 255 + noise, 0, 255).astype(np.uint8)
    if canvas.chance(0.5):
        _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 95))])
        pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    landmarks = TEMPLATE @ rotation(rng.normal(0, 0.05)) * np.exp(rng.normal(0, 0.09)) + rng.normal(
        0, 0.08, 2
    )
    landmarks = canvas.to_pixels(landmarks)
    if canvas.chance(0.5):
        edges = rng.uniform([(-6, -2.6), (1.6, 2.1)], [(-1.6, -0.6), (6, 4.5)])
        (left, top), (right, bottom) = np.maximum(canvas.to_pixels(edges), 0).astype(int)
        pixels, landmarks = pixels[top:bottom, left:right], landmarks - (left, top)
    return pixels, Face(Face.from_eyes(landmarks[:2]).box, landmarks)


def variation(canvas: Canvas, picture: np.ndarray) -> Shot:
    """A simulated genuine capture. Some have a raised hand, so that a hand alone does not mean an attack."""
    rng, picture = canvas.rng, another_day(canvas, picture)
    if canvas.chance(0.15):
        grip = rng.choice([-1, 1]) * rng.uniform(0.5, 2.2), rng.uniform(1.5, 2.8)
        picture = add_hand(canvas, picture, grip, (0, 1), skin_colour(canvas, picture))
    return film(canvas, picture)
