"""Simulated replays: a real frame pasted, all but unchanged, into a drawn screen in front of another real frame.

They have no hands, glare or moire, so they test the edges alone. They share no code with the recaptures that
models are fitted on.
"""

import cv2
import numpy as np

from bonaface.faces.geometry import Face


def _show(
    picture: np.ndarray, bezel: tuple[int, int, int], scale: float, behind: np.ndarray, rng
) -> np.ndarray:
    toned = picture * rng.uniform(0.85, 1.1) * rng.uniform(0.96, 1.04, 3) + rng.uniform(0, 12)
    picture = cv2.GaussianBlur(np.clip(toned, 0, 255).astype(np.uint8), (0, 0), 0.8)
    top, side, shade = bezel
    device = cv2.copyMakeBorder(picture, top, top, side, side, cv2.BORDER_CONSTANT, value=(shade,) * 3)
    middle, size = np.array(device.shape[1::-1]) / 2, behind.shape[1::-1]
    transform = cv2.getRotationMatrix2D(middle.tolist(), rng.normal(0, 4), scale)
    transform[:, 2] += np.array(size) / 2 - middle + rng.normal(0, 15, 2)
    return cv2.warpAffine(device, transform, size, behind.copy(), borderMode=cv2.BORDER_TRANSPARENT)


def whole_scene(frame: np.ndarray, face: Face, behind: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A tablet that shows all of the frame, with its four edges in view."""
    bezel = int(rng.uniform(12, 30))
    return _show(frame, (bezel, bezel + int(rng.choice([20, 120])), 12), rng.uniform(0.5, 0.7), behind, rng)


def close_phone(frame: np.ndarray, face: Face, behind: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A black or white phone that shows a selfie, so near that its top or bottom is often out of view."""
    eyes = face.eye_distance
    width = rng.uniform(3.8, 5.8) * eyes
    height = width * rng.choice([1.4, 1.8])
    selfie = cv2.getRectSubPix(
        frame, (int(width), int(height)), (face.pose[:, 2] + (0, 0.1 * height)).tolist()
    )
    bezel = int(eyes * rng.uniform(0.1, 0.3))
    return _show(
        selfie, (2 * bezel, bezel, int(rng.choice([12, 12, 235]))), rng.uniform(45, 85) / eyes, behind, rng
    )
