"""Which pixels of a face are of the same stuff as its middle.

One person's skin varies far less than all people's, so a patch of mask stands out here even when it could
pass for somebody's skin.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bonaface.spectral.chroma import ChromaSpace, chi_squared_limit
from bonaface.spectral.regions import CORE

# Deviations of log reflectance within a face that are allowed for whatever the training set shows.
SMOOTH, SMOOTH_LENGTH = 0.03, 100
EACH_BAND = 0.008
# A face that is uneven throughout is given up to this many times the usual variance.
MAX_UNEVENNESS = 3.0
TAIL = 0.001
SAMPLED_FACES = 200


@dataclass(frozen=True, eq=False)
class Uniformity:
    """`covariance` is that of chroma within a face."""

    wavelengths: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(cls, wavelengths: np.ndarray, log_maps: Sequence[np.ndarray]) -> Self:
        space = ChromaSpace(wavelengths)
        log_maps = log_maps[:: len(log_maps) // SAMPLED_FACES + 1]
        prior = space.project(
            SMOOTH**2 * space.smoothness(SMOOTH_LENGTH) + EACH_BAND**2 * np.eye(len(space.centres))
        )
        residuals = np.vstack([_residuals(space, log_map)[CORE][::5] for log_map in log_maps])
        covariance, dimensions = prior, len(prior)
        for _ in range(4):  # Eyes and lips are trimmed away, or they would teach that anything goes.
            distances = _distances(residuals, covariance)
            kept = residuals[distances <= max(np.median(distances), chi_squared_limit(dimensions, 0.01))]
            covariance = prior + kept.T @ kept / len(kept)
        return cls(wavelengths, covariance)

    @cached_property
    def space(self) -> ChromaSpace:
        return ChromaSpace(self.wavelengths)

    def __call__(self, log_map: np.ndarray) -> np.ndarray:
        """True where a pixel matches. Shape (60, 60)."""
        # Dark skin and short exposures are noisier than the training set, band by band.
        noise = np.median(np.abs(log_map - np.roll(log_map, 3, axis=1))[CORE], axis=0)
        covariance = self.covariance + self.space.project(np.diag(noise**2))
        distances = _distances(_residuals(self.space, log_map), covariance)
        unevenness = np.clip(np.median(distances[CORE]) / len(covariance), 1, MAX_UNEVENNESS)
        return distances <= unevenness * chi_squared_limit(len(covariance), TAIL)


def _residuals(space: ChromaSpace, log_map: np.ndarray) -> np.ndarray:
    chroma = log_map @ space.basis.T
    return chroma - np.median(chroma[CORE], axis=0)


def _distances(residuals: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return np.vecdot(residuals @ np.linalg.inv(covariance), residuals)
