"""Write a simulated stand-in for EMSPAD: 50 people, ten captures each of the face and of two prints.

python -m benchmarks.spectral_dataset SPECTRA_FOLDER OUT_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks import spectral_simulation as simulation
from benchmarks.spectral_library import load_library
from bonaface.manifests import write_table

PEOPLE, TAKES, SEED = 50, 10, 2017


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("spectra", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    library, camera, rng = load_library(arguments.spectra), simulation.Portrait(), np.random.default_rng(SEED)
    arguments.out.mkdir(parents=True)
    rows = []
    for subject, take in np.ndindex(PEOPLE, TAKES):
        face = simulation.person(library.skin[subject, take % 3], rng)
        shown = {
            "": face,
            "inkjet": simulation.inkjet(face, library),
            "laser": simulation.laser(face, library),
        }
        for attack, surfaces in shown.items():
            name = f"{subject}-{attack or 'bonafide'}-{take}.npz"
            np.savez(arguments.out / name, cube=camera.capture(surfaces, rng), wavelengths=camera.wavelengths)
            tone = "darkest" if subject in library.darkest() else "other"
            rows.append([name, f"p{subject}", "attack" if attack else "bonafide", attack, tone])
    write_table(arguments.out / "manifest.csv", ["path", "subject", "label", "attack_type", "skin"], rows)


if __name__ == "__main__":
    main()
