"""Captures of made-up spectra, which need no measured data. Skin follows another law than the detector's."""

import numpy as np

from benchmarks import spectral_simulation as simulation
from benchmarks.spectral_library import GRID
from benchmarks.spectral_simulation import EMSPAD_BANDS, Drawing, Surfaces
from bonaface.manifests import write_table
from bonaface.spectral import CaptureReader

CAMERA = Drawing(side=48, tilt=0.03, noise=0.005)
CROPPED = CaptureReader(wavelengths=EMSPAD_BANDS, cropped=True)


def dip(centre, width):
    return np.exp(-(((GRID - centre) / width) ** 2))


MATERIALS = {
    "laser": np.full(len(GRID), 0.4),
    "inkjet": 0.85 - 0.65 * dip(440, 70) - 0.5 * dip(560, 50) - 0.35 * dip(660, 50),
    "silicone": 0.25 + 0.45 / (1 + np.exp((590 - GRID) / 12)),
}


def person(rng, melanin=None):
    melanin = rng.uniform(0.1, 0.35) if melanin is None else melanin
    blood = rng.uniform(0.8, 1.2) * (0.7 * dip(420, 35) + 0.4 * dip(560, 40))
    skin = 0.05 + 0.65 * np.exp(-melanin * (GRID / 550) ** -3.3 - blood - 0.25 * dip(980, 60))
    return simulation.person(skin, rng)


def attack(name):
    return Surfaces(*[MATERIALS[name]] * 4)


def write_set(folder, camera=CAMERA, people=10, attacks=("laser", "inkjet")):
    """Write two captures of each person and of each of their prints. Returns the manifest's path."""
    rng, rows = np.random.default_rng(0), []
    for subject in range(people):
        kinds = {"": person(rng)} | {name: attack(name) for name in attacks}
        for kind, surfaces in kinds.items():
            for take in range(2):
                name = f"{subject}-{kind or 'live'}-{take}.npz"
                np.savez(folder / name, cube=camera.capture(surfaces, rng), wavelengths=camera.wavelengths)
                rows.append([name, f"p{subject}", "attack" if kind else "bonafide", kind])
    write_table(folder / "manifest.csv", ["path", "subject", "label", "attack_type"], rows)
    return folder / "manifest.csv"
