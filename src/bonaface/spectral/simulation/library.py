"""The spectra that captures are made from, and a set of them that needs no measurements.

The infrared bands of the iron oxides are from the abstract of R. V. Morris and others, J. Geophys. Res. 90, 3126
(1985). The other numbers for materials are outlines of typical ones.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from bonaface.spectral.simulation.optics import GRID, body_reflectance, peak, under_surface
from bonaface.spectral.simulation.skin import skin_reflectance

TAKES = 3

# Cyan, magenta and yellow dyes, all of which are clear in the infrared.
DYES = np.array([peak(630, 130), peak(545, 100), peak(430, 110)])
PAPER, TONER = 0.85 - 0.3 * peak(380, 50), np.full(len(GRID), 0.04)
PRIMARIES = np.array([peak(620, 40), peak(535, 55), peak(455, 25)])
RED_OXIDE = 1 / (1 + np.exp((GRID - 560) / 12)) + 0.06 * peak(650, 120) + 0.05 * peak(860, 200)
YELLOW_OXIDE = 1 / (1 + np.exp((GRID - 490) / 18)) + 0.04 * peak(650, 120) + 0.06 * peak(910, 220)


@dataclass(frozen=True, eq=False)
class Library:
    """Spectra on `GRID`.

    Attributes
    ----------
    skin : reflectances of shape (people, TAKES, wavelengths).
    inks : the patches of a chart from an inkjet printer.
    displays : the light of each one's three primaries.
    materials : what a mask may be made of, by name.
    """

    skin: np.ndarray
    inks: np.ndarray
    paper: np.ndarray
    toner: np.ndarray
    displays: np.ndarray
    materials: dict[str, np.ndarray]


def modelled_library(melanin: np.ndarray, rng: np.random.Generator) -> Library:
    """A person for each share of melanin, whose blood differs from the others' and between takes."""
    blood = rng.uniform(0.003, 0.006, (len(melanin), 1)) * rng.uniform(0.9, 1.1, (len(melanin), TAKES))
    skin = [
        [skin_reflectance(share, take, oxygen=rng.uniform(0.55, 0.8)) for take in takes]
        for share, takes in zip(melanin, blood, strict=True)
    ]
    densities = np.array(list(product(np.linspace(0, 1.6, 7) ** 2, repeat=3)))
    materials = {
        "silicone": _silicone(red=0.025, yellow=0.05, black=0.002),
        "dark silicone": _silicone(red=0.15, yellow=0.25, black=0.03),
    }
    return Library(
        np.array(skin), PAPER * np.exp(densities @ -DYES), PAPER, TONER, PRIMARIES[None], materials
    )


def _silicone(red: float, yellow: float, black: float) -> np.ndarray:
    """Clear itself, filled with white, and tinted like skin with iron oxides and carbon."""
    return under_surface(body_reflectance(red * RED_OXIDE + yellow * YELLOW_OXIDE + black))
