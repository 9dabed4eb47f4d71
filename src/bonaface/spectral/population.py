"""How far a signature is from that of any person's skin, as one camera sees it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bonaface.spectral.chroma import ChromaSpace
from bonaface.spectral.tones import Tones, skin_tones

# Deviations of log reflectance that are expected before any capture is seen.
SMOOTH, SMOOTH_LENGTH = 0.02, 150
EACH_BAND = 0.015
TILT = 0.05  # Of the lamp, over 500 nm.
# How the doubt in a tone grows with its distance from light skin.
TONE_DOUBT = 0.02
# Exposure, melanin and blood each explain away one band. Up to this many, at most one is left to test.
FEW_BANDS = 4


@dataclass(frozen=True, eq=False)
class Population:
    """chroma = centre + the shift of some skin tone + Gaussian noise of this covariance.

    The centre takes up the lamp and the sensor, so a population belongs to one camera.
    `layered` chooses the curves of `skin_tones`.
    """

    wavelengths: np.ndarray
    centre: np.ndarray
    covariance: np.ndarray
    layered: bool = False

    @classmethod
    def fit(cls, wavelengths: np.ndarray, signatures: np.ndarray, people: int) -> Self:
        """Alternate between each signature's tone and the camera's centre and covariance."""
        space = ChromaSpace(wavelengths)
        slope = (space.centres - space.centres.mean()) / 500
        prior = space.project(
            SMOOTH**2 * space.smoothness(SMOOTH_LENGTH)
            + EACH_BAND**2 * np.eye(len(slope))
            + TILT**2 * np.outer(slope, slope)
        )
        layered = len(wavelengths) <= FEW_BANDS
        population = cls(wavelengths, np.median(signatures, axis=0), prior, layered)
        for _ in range(3):
            tones, nearest = population._tones, population._to_each_tone(signatures).argmin(axis=1)
            residuals = signatures - tones.shifts[nearest]
            trust = 1 / (1 + np.arcsinh(tones.melanin[nearest]) ** 2)
            centre = np.average(residuals, axis=0, weights=trust)
            scatter = (residuals - centre).T * trust @ (residuals - centre) / len(residuals)
            population = cls(wavelengths, centre, scatter + prior * max(15 / (people + 5), 0.4), layered)
        return population

    def distances(self, signatures: np.ndarray) -> np.ndarray:
        """The squared Mahalanobis distance to the nearest tone. Shape (n_signatures,)."""
        return np.maximum(self._to_each_tone(signatures).min(axis=1), 0)

    @cached_property
    def _tones(self) -> Tones:
        """With shifts as chroma."""
        space, tones = ChromaSpace(self.wavelengths), skin_tones(self.wavelengths, self.layered)
        return Tones(tones.melanin, tones.blood, tones.shifts @ (space.basis @ space.grouping).T)

    @cached_property
    def _axes(self) -> tuple[np.ndarray, np.ndarray]:
        """Axes along which every tone's covariance is diagonal, and each tone's precision along them."""
        space = ChromaSpace(self.wavelengths)
        pigmented = np.clip((1000 - space.centres) / 400, 0, 1)
        shape = space.smoothness(SMOOTH_LENGTH) + 0.1 * np.eye(len(pigmented))
        whiten = np.linalg.inv(np.linalg.cholesky(self.covariance))
        doubt, turn = np.linalg.eigh(
            whiten @ space.project(np.outer(pigmented, pigmented) * shape) @ whiten.T
        )
        return whiten.T @ turn, 1 / (1 + np.outer((TONE_DOUBT * np.arcsinh(self._tones.melanin)) ** 2, doubt))

    def _to_each_tone(self, signatures: np.ndarray) -> np.ndarray:
        axes, precision = self._axes
        probes, tones = (signatures - self.centre) @ axes, self._tones.shifts @ axes
        constant = (tones**2 * precision).sum(axis=1) + self._tones.blood**2
        terms = np.hstack([probes**2, probes, np.ones((len(probes), 1))])
        return terms @ np.column_stack([precision, -2 * tones * precision, constant]).T
