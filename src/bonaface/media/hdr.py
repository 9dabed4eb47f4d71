"""High dynamic range to the standard range that the networks were trained on, by ITU-R BT.2100 and BT.2408.

FFmpeg can do it too, but it spends seconds on a table in each thread, and clips the highlights.
"""

import cv2
import numpy as np

# Video and HEIC files name their transfer function and their primaries by these numbers of ITU-T H.273.
PQ, HLG = TRANSFERS = 16, 18
PRIMARIES_709, PRIMARIES_P3 = 1, 12

FROM_2020 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
FROM_P3 = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])
TO_709 = {PRIMARIES_709: np.eye(3), PRIMARIES_P3: FROM_P3}
LUMINANCE_709 = np.array([[0.2126, 0.7152, 0.0722]])
WHITE_NITS = 203  # of a sheet of paper
KNEE = 0.7  # The share of that white above which light is compressed. Skin lies below it.


def tone_mapped(pixels: np.ndarray, transfer: int, primaries: int) -> np.ndarray:
    """From RGB of 8 or 16 bits, whose `transfer` is one of `TRANSFERS`, to RGB of 8."""
    levels = np.linspace(0, 1, np.iinfo(pixels.dtype).max + 1, dtype=np.float32)
    light = (_pq_nits(levels) if transfer == PQ else _hlg_scene_light(levels))[pixels]
    light = np.maximum(cv2.transform(light, TO_709.get(primaries, FROM_2020)), 0)
    if transfer == HLG:  # As a display of 1,000 nits shows it.
        light *= 1000 * cv2.transform(light, LUMINANCE_709)[..., None] ** 0.2
    light /= WHITE_NITS
    # All three channels are dimmed alike, so that a bright face keeps its hue.
    excess = np.maximum(np.maximum.reduce(cv2.split(light))[..., None] - KNEE, 0)
    light *= (KNEE + excess * (1 - KNEE) / (excess + 1 - KNEE)) / (KNEE + excess)
    return cv2.convertScaleAbs(light ** (1 / 2.4), alpha=255)


def _hlg_scene_light(signal: np.ndarray) -> np.ndarray:
    return np.where(
        signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    )


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    power = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
        1 / 0.1593017578125
    )
