"""Measured spectra to put in the simulator, in a half to design on and a half to report on."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from spectral.io import envi

from bonaface.spectral.simulation.library import TAKES, Library
from bonaface.spectral.simulation.optics import FROM_OUTSIDE, GRID
from bonaface.spectral.simulation.skin import epidermis
from bonaface.spectral.simulation.surfaces import BLOOD_PEAKS

MATERIALS = ("Burlap", "Cardboard", "Cotton_", "Nylon", "Plastic", "Polyester", "Polystyrene", "Terrycloth")
HALVES = ("held-out", "design")


def by_tone(library: Library) -> np.ndarray:
    """The people, from the one who reflects least visible light."""
    return np.argsort(library.skin[:, :, (GRID >= 400) & (GRID <= 700)].mean(axis=(1, 2)))


def half(library: Library, name: str = "held-out") -> Library:
    """Every second person by tone, from the darkest, and every second material. `name` is one of `HALVES`."""
    chosen = slice(HALVES.index(name), None, 2)
    materials = dict(list(library.materials.items())[chosen])
    return replace(library, skin=library.skin[by_tone(library)[chosen]], materials=materials)


def darkened(skin: np.ndarray, melanin: float) -> np.ndarray:
    """With melanosomes in this further share of the epidermis, since few of the measured people are dark."""
    return FROM_OUTSIDE + (skin - FROM_OUTSIDE) * epidermis(melanin)


def altered(skin: np.ndarray, way: int) -> np.ndarray:
    """As another instrument might read it: without its gloss, with more of it, or where it has more blood."""
    flushed = FROM_OUTSIDE + (skin - FROM_OUTSIDE) * np.exp(-0.25 * BLOOD_PEAKS)
    return (skin - 0.03, skin + 0.03, flushed)[way]


def on_grid(wavelengths, spectra, beyond=None):
    """Resample rows. Past the last measurement they hold their value, or take that of `beyond`."""
    order = np.argsort(wavelengths)
    rows = np.array([np.interp(GRID, wavelengths[order], row[order]) for row in np.atleast_2d(spectra)])
    if beyond is None:
        return rows
    blend = np.clip((GRID - wavelengths.max()) / 70, 0, 1)
    return (1 - blend) * rows + blend * beyond


def load_library(folder: Path) -> Library:
    table = np.loadtxt(
        folder / "skin/M38597.csv", delimiter=",", skiprows=8, usecols=range(401), encoding="latin-1"
    ).T
    skin = on_grid(table[0], table[1:])

    header, *lines = (folder / "laser-print/spectra_averaged.csv").read_text().splitlines()
    table = np.loadtxt(lines, delimiter=",").T
    laser = dict(zip(header.split(",")[1:], on_grid(table[0], table[1:]), strict=True))
    paper = laser["Printer paper (white)"]

    lines = (folder / "inkjet-print/experiment1-9x6_M2.txt").read_text().splitlines()
    rows = [line.split()[5:] for line in lines[lines.index("BEGIN_DATA") + 1 : lines.index("END_DATA")]]
    # Neither was measured in the infrared: dyes are taken as clear there, and displays as dark.
    inks = on_grid(np.arange(380.0, 731.0, 10.0), np.array(rows, float), beyond=paper)
    screens = [loadmat(path, simplify_cells=True)["d"] for path in sorted(folder.glob("displays/*.mat"))]
    displays = np.array([on_grid(d["wave"].astype(float), d["spd"].T, beyond=0.0) for d in screens])

    usgs = envi.open(folder / "materials/s06cr08b.hdr", str(folder / "materials/s06cr08b.sli"))
    nanometres = 1000 * np.array(usgs.bands.centers)
    materials = {
        " ".join(name.split()[:2]): on_grid(nanometres[row > 0], row[row > 0])[0]
        for name, row in zip(usgs.names, usgs.spectra, strict=True)
        if name.startswith(MATERIALS)
    }
    paints = {f"Paint {name}": laser[name] for name in ("dark skin", "light skin", "orange", "moderate red")}
    return Library(
        skin.reshape(100, 4, -1)[:, :TAKES],
        inks,
        paper,
        laser["Printer paper (toner)"],
        displays,
        materials | paints,
    )
