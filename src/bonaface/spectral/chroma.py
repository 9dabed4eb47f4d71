"""Chroma: the log of a spectrum with its mean removed, which neither exposure nor shading changes."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

MAP_SIDE = 60
# Narrow bands are averaged in groups. Skin's spectrum is smooth, and few people cannot fix more numbers.
MAX_GROUPS = 16
# Darker than this share of the face's level is black, whatever the noise says.
BLACK = 1e-3


@dataclass(frozen=True, eq=False)
class ChromaSpace:
    """Coordinates for the chroma of one camera's bands: one fewer than there are groups of bands."""

    wavelengths: np.ndarray

    @cached_property
    def grouping(self) -> np.ndarray:
        """Takes bands to the means of their groups. Shape (groups, bands)."""
        count = len(self.wavelengths)
        groups = min(count, MAX_GROUPS)
        member = np.arange(count) * groups // count == np.arange(groups)[:, None]
        return member / member.sum(axis=1, keepdims=True)

    @cached_property
    def centres(self) -> np.ndarray:
        return self.grouping @ self.wavelengths

    @cached_property
    def basis(self) -> np.ndarray:
        """Orthonormal rows that each sum to zero (Helmert's). Shape (groups - 1, groups)."""
        groups = len(self.grouping)
        rows = (np.tri(groups, k=-1) - np.diag(np.arange(groups)))[1:]
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def map(self, bands: np.ndarray) -> np.ndarray:
        """The spectrum at each pixel of a face, smoothed against noise. Shape (60, 60, groups)."""
        grouped = np.tensordot(bands, self.grouping.astype(np.float32), axes=(0, 1))
        return cv2.blur(cv2.resize(grouped, (MAP_SIDE, MAP_SIDE), interpolation=cv2.INTER_AREA), (3, 3))

    def project(self, covariance: np.ndarray) -> np.ndarray:
        """The covariance of chroma that follows from one of log spectra."""
        return self.basis @ covariance @ self.basis.T

    def smoothness(self, length: float) -> np.ndarray:
        """The correlation between groups of a curve that changes over `length` nanometres."""
        return np.exp(-0.5 * ((self.centres[:, None] - self.centres) / length) ** 2)


def log_light(face: np.ndarray, black_level: float) -> np.ndarray:
    """The log of what a `ChromaSpace.map` holds above the black level, relative to its brightest band."""
    light = face - np.float32(black_level)
    level = max(float(light.mean(axis=(0, 1), dtype=np.float64).max()), 1e-30)
    return np.log(np.maximum(light / level, BLACK))


def chi_squared_limit(dimensions: int, tail: float) -> float:
    """The squared distance that only a share `tail` of Gaussian samples exceed."""
    from scipy.special import chdtri

    return float(chdtri(dimensions, tail))
