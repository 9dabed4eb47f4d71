"""Simulated captures of a public-domain portrait, for trying the product without a camera.

The portrait is NASA's, of the astronaut Eileen Collins.
"""

from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from itertools import count

import cv2
import numpy as np

from bonaface.media.presentations import read_still
from bonaface.visible.live.challenge import Challenge
from bonaface.visible.live.prompts import SIGNS
from bonaface.visible.simulation.canvas import Canvas
from bonaface.visible.simulation.scenery import room

WIDTH, HEIGHT = 640, 480
EYES, EYE_DISTANCE = (320, 153), 58
REACTION, SPEED = 0.5, 2.5  # of the simulated sitter: in seconds, and in whole turns a second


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


def turned_frame(seed: int, turn: float, *, solid: bool = True) -> np.ndarray:
    """The sitter with their head turned, from -1 for their own right to 1 for their left.

    The portrait is laid over a rough model of a head. If that is `solid`, its shadows change as it turns.
    """
    down, across = np.indices((HEIGHT, WIDTH), np.float32)
    x, y = (across - EYES[0]) / EYE_DISTANCE, (down - EYES[1]) / EYE_DISTANCE

    def bump(centre_x: float, centre_y: float, width: float, height: float) -> np.ndarray:
        return np.exp(-(((x - centre_x) / width) ** 2 + ((y - centre_y) / height) ** 2) / 2)

    depth = 0.8 * bump(0, 0.5, 0.8, 1.2) + 0.3 * bump(0, 0.5, 0.25, 0.3)
    depth -= 0.1 * (bump(-0.45, 0, 0.25, 0.2) + bump(0.45, 0, 0.25, 0.2))
    shade = 1 - solid * 0.3 * turn * np.gradient(depth, 1 / EYE_DISTANCE, axis=1)
    frame = (genuine_frame(0) * shade[..., None]).astype(np.float32)
    frame = cv2.remap(frame, across - 0.45 * turn * EYE_DISTANCE * depth, down, cv2.INTER_LINEAR)
    return np.clip(frame + np.random.default_rng(seed).normal(0, 1, (HEIGHT, WIDTH, 1)), 0, 255).astype(
        np.uint8
    )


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


def answer(
    challenge: Challenge, frame: Callable[[float], np.ndarray], rate: float = 15
) -> Iterator[tuple[float, str]]:
    """Obey a challenge with the `frame` of each turn from -1 to 1, and give the time of each new prompt."""
    turn, goal, prompt, since = 0.0, 0, "", 0.0
    for seconds in (tick / rate for tick in count()):
        if challenge.result is not None:
            return
        if challenge.prompt != prompt:
            yield (since := seconds), (prompt := challenge.prompt)
        if seconds - since >= REACTION:
            goal = SIGNS.get(prompt, 0)
        turn += float(np.clip(goal - turn, -SPEED / rate, SPEED / rate))
        challenge.push(frame(turn), seconds)
