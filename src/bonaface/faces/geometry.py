"""A face's place in a frame, and the regions that follow from it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import cv2
import numpy as np

# Eyes, nose tip and mouth corners of an upright face, in eye distances from the eyes' midpoint.
TEMPLATE = np.array([[-0.5, 0.0], [0.5, 0.0], [0.0, 0.57], [-0.41, 1.15], [0.41, 1.15]])


def best_similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The 2x3 turn, scaling and shift that takes some points nearest to others."""
    start, end = (points[:, 0] + 1j * points[:, 1] for points in (source, target))
    centred = start - start.mean()
    turn = np.vdot(centred, end) / np.vdot(centred, centred)
    origin = end.mean() - turn * start.mean()
    return np.array([[turn.real, -turn.imag, origin.real], [turn.imag, turn.real, origin.imag]], float)


@dataclass(frozen=True, eq=False)
class Face:
    """A box (x, y, width, height) and five landmarks in the order of `TEMPLATE`, in pixels."""

    box: np.ndarray
    landmarks: np.ndarray
    confidence: float = 1.0

    @classmethod
    def from_box(cls, box: np.ndarray) -> Self:
        """Place mean landmarks in a square box from brow to chin, as Haar cascades give."""
        x, y, width, height = box
        return cls(
            box, np.array([x + 0.5 * width, y + 0.39 * height]) + TEMPLATE * 0.36 * np.sqrt(width * height)
        )

    @classmethod
    def from_eyes(cls, eyes: np.ndarray) -> Self:
        """Place mean landmarks and a box around two eyes, of shape (2, 2), the image's left one first."""
        dx, dy = eyes[1] - eyes[0]
        landmarks = TEMPLATE @ np.array([[dx, dy], [-dy, dx]]) + eyes.mean(axis=0)
        side = np.hypot(dx, dy) / 0.36
        return cls(np.array([*(eyes.mean(axis=0) - side * np.array([0.5, 0.39])), side, side]), landmarks)

    @property
    def size(self) -> float:
        return float(np.sqrt(self.box[2] * self.box[3]))

    @cached_property
    def pose(self) -> np.ndarray:
        """The 2x3 similarity that best takes `TEMPLATE` to the landmarks.

        Fitting all five keeps the scale steady when the head turns and the eyes draw together.
        """
        return best_similarity(TEMPLATE, self.landmarks)

    @property
    def eye_distance(self) -> float:
        """In pixels, as it would be if the face looked straight at the camera."""
        return float(np.hypot(*self.pose[:, 0]))

    @property
    def yaw(self) -> float:
        """How far the nose lies to the side of the eyes and mouth, in eye distances."""
        eyes = self.landmarks[1] - self.landmarks[0]
        return float(
            (self.landmarks[2] - self.landmarks[[0, 1, 3, 4]].mean(axis=0)) @ eyes / (eyes @ eyes + 1e-9)
        )

    def transformed(self, similarity: np.ndarray) -> Face:
        """By a 2x3 map, which may mirror it. Its box stays upright."""
        linear, size = similarity[:, :2], self.box[2:]
        centre, *landmarks = (
            np.vstack([self.box[:2] + size / 2, self.landmarks]) @ linear.T + similarity[:, 2]
        )
        area = np.linalg.det(linear)
        size, order = size * np.sqrt(abs(area)), [0, 1, 2, 3, 4] if area > 0 else [1, 0, 2, 4, 3]
        return Face(np.append(centre - size / 2, size), np.array(landmarks)[order], self.confidence)

    def scaled(self, factor: float) -> Face:
        return Face(self.box * factor, self.landmarks * factor, self.confidence)

    def moved(self, offset: np.ndarray) -> Face:
        return Face(self.box + np.append(offset, (0, 0)), self.landmarks + offset, self.confidence)

    def distance_to(self, other: Face) -> float:
        return float(np.linalg.norm(self.landmarks.mean(axis=0) - other.landmarks.mean(axis=0)))

    def coincides(self, other: Face) -> bool:
        """Whether the two are one face, as two searches or a dataset's authors found it."""
        return self.distance_to(other) < self.size / 2 and 1 / 2 < other.size / self.size < 2

    def corners(self, margin: float, pixels: np.ndarray) -> np.ndarray:
        """The top left and bottom right of the box, with this share of it added on each side, within a frame."""
        start, size = self.box[:2], self.box[2:]
        return np.clip([start - margin * size, start + (1 + margin) * size], 0, pixels.shape[1::-1])

    def cut(self, margin: float, pixels: np.ndarray) -> np.ndarray:
        """What lies within `corners`."""
        (left, top), (right, bottom) = np.round(self.corners(margin, pixels)).astype(int)
        return pixels[top:bottom, left:right]


class FaceImage(NamedTuple):
    """A uint8 RGB picture, and the face in it."""

    pixels: np.ndarray
    face: Face


def region_transform(face: Face, centre_y: float, width: float, height: float, size: int) -> np.ndarray:
    """The 2x3 map from the pixels of a `size`-square crop to those of the frame.

    The region turns with the face. It is measured in eye distances from the eyes' midpoint, y downwards.
    """
    step_x, step_y = width / size, height / size
    to_template = [
        [step_x, 0, (step_x - width) / 2],
        [0, step_y, (step_y - height) / 2 + centre_y],
        [0, 0, 1],
    ]
    return face.pose @ np.array(to_template)


def region_outline(face: Face, centre_y: float, width: float, height: float) -> np.ndarray:
    """The four corners of a region, in pixels of the frame."""
    corners = np.array([[-0.5, -0.5, 1], [0.5, -0.5, 1], [0.5, 0.5, 1], [-0.5, 0.5, 1]])
    return corners @ region_transform(face, centre_y, width, height, size=1).T


def oversampling(transform: np.ndarray) -> int:
    """How many samples a side to average into a pixel of the crop, so that few of the frame's are missed."""
    return min(max(math.ceil(np.hypot(*transform[:, :2]).max() - 0.25), 1), 4)


def crop(
    pixels: np.ndarray, transform: np.ndarray, size: int, border: int = cv2.BORDER_REPLICATE
) -> np.ndarray:
    """Resample a region without aliasing. By default, the frame's edge pixels are repeated beyond it."""
    over = oversampling(transform)
    shift = (1 / over - 1) / 2
    fine = cv2.warpAffine(
        pixels,
        transform @ np.array([[1 / over, 0, shift], [0, 1 / over, shift], [0, 0, 1]]),
        (size * over, size * over),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=border,
    )
    return cv2.resize(fine, (size, size), interpolation=cv2.INTER_AREA)
