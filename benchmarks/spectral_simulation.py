"""Two simulated multispectral cameras, built differently so that a default cannot suit one by accident.

`Portrait` gives whole frames, shaded by scikit-image's astronaut, in which the face must be found.
`Drawing` gives cropped, drawn faces under a lamp whose colour drifts, with highlights and patchy skin.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy.optimize import nnls
from skimage import data

from benchmarks.spectral_library import GRID, Library

EMSPAD_BANDS = (425.0, 475.0, 525.0, 570.0, 625.0, 680.0, 930.0)
EXPOSURE_RANGE = 2.5
VISIBLE = (GRID >= 420) & (GRID <= 680)
# Broad stand-ins for the eye's three responses, to match a print's colour to the face that it shows.
COLOUR = np.exp(-0.5 * ((GRID - np.array([[600], [545], [450]])) / np.array([[38], [42], [22]])) ** 2)
COLOUR /= COLOUR.sum(axis=1, keepdims=True)
THIRDS = ("lower", "upper", "left", "right")


@dataclass(frozen=True)
class Surfaces:
    """The spectra of what a capture shows. `cover` lies over the third of the face named by `third`."""

    skin: np.ndarray
    lips: np.ndarray
    hair: np.ndarray
    eyes: np.ndarray
    cover: np.ndarray | None = None
    third: str = "lower"

    def through(self, reproduce) -> "Surfaces":
        return Surfaces(*(reproduce(part) for part in (self.skin, self.lips, self.hair, self.eyes)))


def person(skin: np.ndarray, rng: np.random.Generator) -> Surfaces:
    """Only the skin is measured. Lips, hair and eyes are plausible curves."""
    blood = np.exp(-(((GRID - 555) / 45) ** 2)) + np.exp(-(((GRID - 420) / 40) ** 2))
    hair = 0.02 + 0.5 * np.exp(-rng.uniform(1.5, 6) * (GRID / 550) ** -3)
    eyes = 0.35 - 0.2 * np.clip((GRID - 700) / 500, 0, 1)
    return Surfaces(skin, skin * np.exp(-0.45 * blood), hair, eyes)


def inkjet(face: Surfaces, library: Library) -> Surfaces:
    """Each surface in the mixture of measured inks that best matches its colour."""
    colours = library.inks @ COLOUR.T

    def reproduce(spectrum):
        nearest = np.argsort(np.linalg.norm(np.sqrt(colours) - np.sqrt(COLOUR @ spectrum), axis=1))[:6]
        shares = nnls(np.vstack([colours[nearest].T, np.ones(6)]), [*COLOUR @ spectrum, 1])[0]
        return shares @ library.inks[nearest]

    return face.through(reproduce)


def laser(face: Surfaces, library: Library) -> Surfaces:
    """A halftone of black toner, since no coloured toner was measured."""
    return face.through(lambda s: library.toner + (library.paper - library.toner) * s[VISIBLE].mean())


def display(face: Surfaces, primaries: np.ndarray) -> Surfaces:
    return face.through(lambda s: nnls(COLOUR @ primaries.T, COLOUR @ s)[0] @ primaries + 0.004)


def mask(face: Surfaces, material: np.ndarray) -> Surfaces:
    """A whole mask, with the wearer's own hair and eyes."""
    return Surfaces(material, material, face.hair, face.eyes)


def _oval(shape, x, y, width, height):
    rows, columns = np.indices(shape)
    return ((columns - x) / width) ** 2 + ((rows - y) / height) ** 2 <= 1


def _third(face: np.ndarray, name: str) -> np.ndarray:
    rows, columns = np.indices(face.shape)
    depth = {"lower": -rows, "upper": rows, "left": columns, "right": -columns}[name]
    return face & (depth <= np.quantile(depth[face], 1 / 3))


@dataclass(frozen=True)
class Camera:
    wavelengths: tuple[float, ...] = EMSPAD_BANDS
    band_width: float = 20.0
    noise: float = 0.02
    black_level: float = 0.0  # As a share of the sensor's range.

    def bands(self, spectra) -> np.ndarray:
        filters = np.exp(-0.5 * ((GRID - np.array(self.wavelengths)[:, None]) * 2.355 / self.band_width) ** 2)
        return np.asarray(spectra) @ (filters / filters.sum(axis=1, keepdims=True)).T

    def paint(self, labels: np.ndarray, face: np.ndarray, surfaces: Surfaces, wall: float) -> np.ndarray:
        """Labels 0 to 4 are wall, skin, lips, hair and eyes. Shape (height, width, bands)."""
        spectra = [np.full(len(GRID), wall), surfaces.skin, surfaces.lips, surfaces.hair, surfaces.eyes]
        if surfaces.cover is not None:
            labels = np.where(_third(face, surfaces.third), len(spectra), labels)
            spectra.append(surfaces.cover)
        return self.bands(spectra).astype(np.float32)[labels]


@cache
def _portrait():
    shade = cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2GRAY)[:256, 64:384].astype(np.float32) / 200
    face = _oval(shade.shape, 160, 120, 43, 56)
    labels = np.where(face, 1, np.where(_oval(shade.shape, 162, 90, 66, 76), 3, 0))
    labels[_oval(shade.shape, 159, 146, 18, 6)] = 2
    for x, y in ((140, 101), (183, 104)):
        labels[_oval(shade.shape, x, y - 11, 12, 2)] = 3
        labels[_oval(shade.shape, x, y, 8, 3)] = 4
    return shade, labels, face


@dataclass(frozen=True)
class Portrait(Camera):
    """A 16-bit filter-wheel camera under a halogen lamp. The head shifts, turns and changes size."""

    size: tuple[int, int] = (320, 256)
    cropped = False

    def capture(self, surfaces: Surfaces, rng: np.random.Generator) -> np.ndarray:
        """Shape (bands, height, width)."""
        shade, labels, face = _portrait()
        scene = self.paint(labels, face, surfaces, wall=0.3) * shade[..., None]
        pose = cv2.getRotationMatrix2D((160, 120), rng.uniform(-8, 8), rng.uniform(0.9, 1.15))
        pose[:, 2] += rng.uniform(-12, 12, 2)
        pose *= self.size[0] / 320
        lamp = np.exp(-(((np.array(self.wavelengths) - 720) / 420) ** 2))
        gains = 0.25 * EXPOSURE_RANGE ** rng.random() * lamp * rng.normal(1, 0.01, len(lamp))
        light = np.stack(
            [
                cv2.warpAffine(band * np.float32(gain), pose, self.size, borderMode=cv2.BORDER_REPLICATE)
                for band, gain in zip(np.moveaxis(scene, 2, 0), gains, strict=True)
            ]
        )
        light += np.hypot(self.noise * light, 0.001) * rng.standard_normal(light.shape, np.float32)
        return (np.clip(light + self.black_level, 0, 1) * 65535).round().astype(np.uint16)


@dataclass(frozen=True)
class Drawing(Camera):
    """A 12-bit snapshot camera with shot noise. `tilt` is the deviation of the lamp's slope."""

    tilt: float = 0.1
    side: int = 96
    cropped = True

    def capture(self, surfaces: Surfaces, rng: np.random.Generator) -> np.ndarray:
        """Shape (bands, height, width)."""
        shape, unit = (self.side, self.side), self.side / 100
        x, y = rng.normal(50, 1.5, 2)
        face = _oval(shape, x * unit, y * unit, 43 * unit, 52 * unit)
        rows, columns = np.indices(shape) / self.side
        labels = np.where(rows < rng.uniform(0.05, 0.2), 3, face.astype(int))
        labels[_oval(shape, x * unit, (y + 29) * unit, 14 * unit, 4 * unit)] = 2
        for side in (-18, 18):
            labels[_oval(shape, (x + side) * unit, (y - 20) * unit, 10 * unit, 2 * unit)] = 3
            labels[_oval(shape, (x + side) * unit, (y - 11) * unit, 8 * unit, 4 * unit)] = 4
        scene = self.paint(labels, face, surfaces, wall=rng.uniform(0.05, 0.6))

        patches = cv2.resize(rng.normal(0, 0.03, (6, 6)), shape, interpolation=cv2.INTER_CUBIC)
        scene = scene ** (1 + patches[..., None])
        shade = 1 - 1.2 * (columns - rng.uniform(0.35, 0.65)) ** 2 - 0.6 * (rows - 0.45) ** 2
        highlight = 0.05 * np.exp(-((columns - rng.uniform(0.3, 0.7)) ** 2 + (rows - 0.5) ** 2) / 0.006)
        slope = (np.array(self.wavelengths) - np.mean(self.wavelengths)) / np.ptp(self.wavelengths)
        lamp = np.exp(rng.normal(0, self.tilt) * slope + rng.normal(0, self.noise, len(slope)))
        light = (
            (scene * shade[..., None] + highlight[..., None]) * lamp * 0.35 * EXPOSURE_RANGE ** rng.random()
        )
        counts = rng.poisson(light * 4095) + rng.normal(0, 4, light.shape) + self.black_level * 4095
        return np.moveaxis(np.clip(counts, 0, 4095).round().astype(np.uint16), 2, 0)
