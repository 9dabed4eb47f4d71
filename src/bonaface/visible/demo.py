"""Simulated captures of a public-domain portrait, for trying the product without a camera.

The portrait is NASA's, of the astronaut Eileen Collins.
"""

from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from bonaface.media.presentations import read_still
from bonaface.visible.simulation.canvas import Canvas
from bonaface.visible.simulation.scenery import room

WIDTH, HEIGHT = 640, 480


@cache
def portrait() -> np.ndarray:
    return read_still((files("bonaface.visible") / "portrait.jpg").read_bytes()).pixels


def _room(seed: int) -> np.ndarray:
    drawn = room(Canvas(WIDTH // 8, np.random.default_rng(seed)))
    return (255 * drawn[:HEIGHT, :WIDTH]).astype(np.uint8)


def genuine_frame(seed: int, gain: float = 1.0) -> np.ndarray:
    """The portrait as a webcam might see its sitter: a little moved, and with sensor noise."""
    rng = np.random.default_rng(seed)
    transform = cv2.getRotationMatrix2D((225, 130), rng.normal(0, 2), rng.uniform(1.45, 1.55))
    transform[:, 2] += rng.normal((95, 75), 6).tolist()
    frame = cv2.warpAffine(portrait(), transform, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
    return np.clip(frame * gain + rng.normal(0, 2, (HEIGHT, WIDTH, 1)), 0, 255).astype(np.uint8)


def attack_frame(seed: int, *, screen: bool = False) -> np.ndarray:
    """The portrait as a print, or on a phone, in front of another scene."""
    picture = cv2.convertScaleAbs(genuine_frame(seed)[40:320, 220:420], alpha=0.85, beta=25)
    top, side, shade = (34, 12, 15) if screen else (16, 16, 240)
    held = cv2.copyMakeBorder(picture, top, top, side, side, cv2.BORDER_CONSTANT, value=(shade,) * 3)
    transform = cv2.getRotationMatrix2D((held.shape[1] / 2, held.shape[0] / 2), 4 + seed % 4, 1.1)
    transform[:, 2] += (WIDTH - held.shape[1]) / 2, (HEIGHT - held.shape[0]) / 2
    return cv2.warpAffine(held, transform, (WIDTH, HEIGHT), _room(1), borderMode=cv2.BORDER_TRANSPARENT)


def empty_frame() -> np.ndarray:
    return _room(2)
