"""The simulated camera and people that the tests share."""

import numpy as np

from benchmarks.spectral_camera import Drawing
from bonaface.spectral import CaptureReader
from bonaface.spectral.simulation import surfaces
from bonaface.spectral.simulation.dataset import write_dataset
from bonaface.spectral.simulation.library import modelled_library
from bonaface.spectral.simulation.skin import skin_reflectance

CAMERA = Drawing(side=48, noise=0.005)
CROPPED = CaptureReader(wavelengths=CAMERA.wavelengths, cropped=True)
MELANIN = (0.02, 0.1)
LIBRARY = modelled_library(np.geomspace(*MELANIN, 10), np.random.default_rng(0))
COLOUR_PRINTS = ("inkjet", "laser")
UNLIKE_ANY_SKIN = ("monochrome", "display", *LIBRARY.materials)


def person(rng, melanin=None):
    return surfaces.person(skin_reflectance(melanin or rng.uniform(*MELANIN)), rng)


def attack(kind, rng):
    return surfaces.attack(person(rng), kind, LIBRARY, rng)


def write_set(folder, camera=CAMERA, attacks=("laser", "inkjet")):
    return write_dataset(folder, LIBRARY, camera, attacks, takes=2, rng=np.random.default_rng(0))
