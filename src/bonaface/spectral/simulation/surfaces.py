"""What is put before a simulated camera: a person, or a print, display or mask of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls

from bonaface.spectral.simulation.library import Library
from bonaface.spectral.simulation.optics import GRID, peak

VISIBLE = (GRID >= 420) & (GRID <= 680)
# Broad stand-ins for the eye's three responses, to match a print's colour to the face that it shows.
COLOUR = np.array([peak(600, 90), peak(545, 99), peak(450, 52)])
COLOUR /= COLOUR.sum(axis=1, keepdims=True)
BLOOD_PEAKS = peak(555, 75) + peak(420, 67)
THIRDS = ("lower", "upper", "left", "right")
PICTURES = ("inkjet", "laser", "display")


@dataclass(frozen=True, eq=False)
class Surfaces:
    """The spectra of what a capture shows. `cover` lies over the third of the face named by `third`."""

    skin: np.ndarray
    lips: np.ndarray
    hair: np.ndarray
    eyes: np.ndarray
    cover: np.ndarray | None = None
    third: str = "lower"

    def through(self, reproduce: Callable[[np.ndarray], np.ndarray]) -> Surfaces:
        return Surfaces(
            reproduce(self.skin), reproduce(self.lips), reproduce(self.hair), reproduce(self.eyes)
        )


def person(skin: np.ndarray, rng: np.random.Generator) -> Surfaces:
    """Lips, hair and eyes are plausible curves."""
    hair = 0.02 + 0.5 * np.exp(-rng.uniform(1.5, 6) * (GRID / 550) ** -3)
    eyes = 0.35 - 0.2 * np.clip((GRID - 700) / 500, 0, 1)
    return Surfaces(skin, skin * np.exp(-0.45 * BLOOD_PEAKS), hair, eyes)


def attack(face: Surfaces, kind: str, library: Library, rng: np.random.Generator) -> Surfaces:
    """One of `PICTURES`, a "monochrome" print, or a mask of the library's material of that name.

    A mask shows the wearer's hair and eyes.
    """
    match kind:
        case "inkjet":
            return face.through(lambda spectrum: _nearest_inks(spectrum, library.inks))
        case "laser":
            black = rng.random()
            return face.through(lambda spectrum: _with_black_toner(spectrum, black, library))
        case "monochrome":  # A halftone of black toner.
            return face.through(lambda s: library.toner + (library.paper - library.toner) * s[VISIBLE].mean())
        case "display":
            primaries = rng.choice(library.displays)
            return face.through(lambda s: nnls(COLOUR @ primaries.T, COLOUR @ s)[0] @ primaries + 0.004)
        case _:
            return replace(face, skin=library.materials[kind], lips=library.materials[kind])


def _with_black_toner(spectrum: np.ndarray, share: float, library: Library) -> np.ndarray:
    """A colour laser print, in which black makes this share of a colour's grey. Printers differ in that.

    Black toner is carbon, which is dark in the infrared too. The coloured toners are taken to be like the inks.
    """
    lightness = min((COLOUR @ spectrum / (COLOUR @ library.paper)).max(), 1)
    covered = share * (1 - lightness)
    black = covered * library.toner
    return black + (1 - covered) * _nearest_inks((spectrum - black) / (1 - covered), library.inks)


def _nearest_inks(spectrum: np.ndarray, inks: np.ndarray) -> np.ndarray:
    """The mixture of a chart's patches that best matches a colour."""
    colours, wanted = inks @ COLOUR.T, np.maximum(COLOUR @ spectrum, 0)
    nearest = np.argsort(np.linalg.norm(np.sqrt(colours) - np.sqrt(wanted), axis=1))[:6]
    shares = nnls(np.vstack([colours[nearest].T, np.ones(6)]), [*wanted, 1])[0]
    return shares @ inks[nearest]
