"""YuNet on ONNX Runtime, which is quicker than OpenCV's runner, and lets threads search at once."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from bonaface.weights import files
from bonaface.weights.catalogue import YUNET
from bonaface.weights.sessions import small_session

type Rows = Callable[[np.ndarray], np.ndarray]
"""RGB pixels to a row for each face: its box, its five landmarks and the confidence."""

STRIDES = (8, 16, 32)  # It proposes a face for every square cell of each of these sides.
MAX_OVERLAP = 0.3  # Boxes that share more of their area are of one face.


def load(min_confidence: float) -> Rows:
    """From the published file. It finds what OpenCV's `FaceDetectorYN` does."""

    def build() -> bytes:
        from bonaface.faces.yunet_graph import from_published

        return from_published(files.fetch(YUNET), STRIDES)

    propose = _proposer(small_session(f"yunet-{YUNET.sha256[:8]}-joined", build), min_confidence)

    def search(pixels: np.ndarray) -> np.ndarray:
        rows = propose(pixels)
        return rows[
            list(cv2.dnn.NMSBoxes(rows[:, :4].astype(int).tolist(), rows[:, 14].tolist(), 0, MAX_OVERLAP))
        ]

    return search


@lru_cache(maxsize=64)
def _cells(height: int, width: int) -> np.ndarray:
    """The left, top and side of each."""
    grids = [(np.mgrid[0:height:stride, 0:width:stride].reshape(2, -1), stride) for stride in STRIDES]
    return np.vstack([np.column_stack([x, y, np.full_like(x, stride)]) for (y, x), stride in grids])


def _proposer(session: Any, min_confidence: float) -> Rows:
    """Neighbouring cells each propose the same face."""

    def propose(pixels: np.ndarray) -> np.ndarray:
        height, width = (side + -side % STRIDES[-1] for side in pixels.shape[:2])
        padded = np.zeros((1, 3, height, width), np.float32)
        padded[0, :, : pixels.shape[0], : pixels.shape[1]] = pixels.transpose(2, 0, 1)[::-1]
        outputs = session.run(None, {"input": padded})[0][0]
        likely = outputs[:, 0] * outputs[:, 1] >= min_confidence**2
        found, cells = outputs[likely], _cells(height, width)[likely]
        points = found[:, 2:].reshape(-1, 7, 2) * cells[:, 2, None, None] + cells[:, None, :2]
        points[:, 1] = np.exp(found[:, 4:6]) * cells[:, 2:]
        points[:, 0] -= points[:, 1] / 2
        return np.column_stack([points.reshape(-1, 14), np.sqrt(found[:, 0] * found[:, 1])])

    return propose
