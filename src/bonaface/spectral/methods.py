"""The detectors by name, and what each one measures in a face."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bonaface.errors import InputError
from bonaface.spectral import bsif
from bonaface.spectral.chroma import ChromaSpace
from bonaface.spectral.fusion import fuse_bands

ONE_CLASS = "one-class"
TEXTURE_METHODS = ("score-fusion", "image-fusion", "image-fusion-max")
METHODS = (ONE_CLASS, "svm", "svm-normalised", *TEXTURE_METHODS)


@dataclass(frozen=True, eq=False)
class Method:
    """A name from `METHODS` and, for those that use texture, a bank of BSIF filters."""

    name: str
    filters: np.ndarray | None = None

    @classmethod
    def named(cls, name: str, filters: np.ndarray | None = None) -> Self:
        """By default the filters are eight of 7x7, learned from natural images."""
        if name not in METHODS:
            raise InputError(f"unknown method {name!r}: use {', '.join(METHODS)}")
        if name not in TEXTURE_METHODS:
            return cls(name)
        return cls(name, bsif.learn_filters() if filters is None else filters)

    def features(self, bands: np.ndarray, wavelengths: np.ndarray) -> np.ndarray:
        """For one-class, a map of spectra. For the rest, a row for each SVM whose scores are summed."""
        if self.name == ONE_CLASS:
            return ChromaSpace(wavelengths).map(bands)
        if self.filters is None:
            signature = bands.mean(axis=(1, 2), dtype=np.float64)[None]
            return signature if self.name == "svm" else signature / np.linalg.norm(signature)
        if self.name == "score-fusion":
            return np.array([bsif.histogram(band, self.filters) for band in bands])
        fused = fuse_bands(bands, largest_detail=self.name == "image-fusion-max")
        return bsif.histogram(fused, self.filters)[None]
