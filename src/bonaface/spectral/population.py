"""How far a signature is from that of any person's skin, as one camera sees it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bonaface.spectral.chroma import ChromaSpace
from bonaface.spectral.tones import TONE_RANGES, Tones

ADVISED_BANDS = 6
# Deviations of log reflectance that are expected before any capture is seen.
SMOOTH, EACH_BAND, SMOOTH_LENGTH = 0.02, 0.015, 150
FEW_BANDS_SMOOTH, FEW_BANDS_EACH_BAND = 0.026, 0.02
TILT = 0.05  # Of the lamp, over 500 nm.
# Tones can be told only from each other, so the lightest quarter of a training set is taken to have this melanin.
LIGHTEST_SHARE, LIGHTEST_MELANIN = 0.25, -0.1


@dataclass(frozen=True, eq=False)
class Population:
    """chroma = centre + the shift of some skin tone + Gaussian noise of this covariance.

    The centre takes up the lamp and the sensor, so a population belongs to one camera.
    `tone_range` is a key of `TONE_RANGES`.
    """

    wavelengths: np.ndarray
    centre: np.ndarray
    covariance: np.ndarray
    tone_range: str

    @classmethod
    def fit(cls, wavelengths: np.ndarray, signatures: np.ndarray, people: int) -> Self:
        """Alternate between each signature's tone and the camera's centre and covariance."""
        space = ChromaSpace(wavelengths)
        if len(wavelengths) >= ADVISED_BANDS:
            tone_range, smooth, each_band = "version 3", SMOOTH, EACH_BAND
        else:
            tone_range, smooth, each_band = "version 3, few bands", FEW_BANDS_SMOOTH, FEW_BANDS_EACH_BAND
        slope = (space.centres - space.centres.mean()) / 500
        prior = space.project(
            smooth**2 * space.smoothness(SMOOTH_LENGTH)
            + each_band**2 * np.eye(len(slope))
            + TILT**2 * np.outer(slope, slope)
        )
        population = cls(wavelengths, np.zeros(len(prior)), prior, tone_range)._anchored(signatures)
        for _ in range(3):
            tones, nearest = population._tones, population._to_each_tone(signatures).argmin(axis=1)
            residuals = signatures - tones.shifts[nearest]
            trust = 1 / (1 + np.arcsinh(tones.melanin[nearest]) ** 2)
            centre = np.average(residuals, axis=0, weights=trust)
            scatter = (residuals - centre).T * trust @ (residuals - centre) / len(residuals)
            covariance = scatter + prior * max(15 / (people + 5), 0.4)
            population = replace(population, centre=centre, covariance=covariance)
        return population

    def distances(self, signatures: np.ndarray) -> np.ndarray:
        """The squared Mahalanobis distance to the nearest tone. Shape (n_signatures,)."""
        return np.maximum(self._to_each_tone(signatures).min(axis=1), 0)

    def _anchored(self, signatures: np.ndarray) -> Self:
        """Centred by the lightest skin, since the median would put a mixed set too low among the tones."""
        space, tones = ChromaSpace(self.wavelengths), self._tones
        darkness = signatures @ space.basis @ space.centres
        lightest = signatures[darkness <= np.quantile(darkness, LIGHTEST_SHARE)]
        shift = tones.shifts[np.hypot(tones.melanin - LIGHTEST_MELANIN, tones.oddity).argmin()]
        return replace(self, centre=np.median(lightest, axis=0) - shift)

    @cached_property
    def _tones(self) -> Tones:
        """With shifts as chroma."""
        space = ChromaSpace(self.wavelengths)
        tones = TONE_RANGES[self.tone_range].tones(self.wavelengths)
        return replace(tones, shifts=tones.shifts @ (space.basis @ space.grouping).T)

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
        return whiten.T @ turn, 1 / (1 + np.outer(self._tones.doubt**2, doubt))

    def _to_each_tone(self, signatures: np.ndarray) -> np.ndarray:
        axes, precision = self._axes
        probes, tones = (signatures - self.centre) @ axes, self._tones.shifts @ axes
        constant = (tones**2 * precision).sum(axis=1) + self._tones.oddity**2
        terms = np.hstack([probes**2, probes, np.ones((len(probes), 1))])
        return terms @ np.column_stack([precision, -2 * tones * precision, constant]).T
