"""Write a simulated stand-in for EMSPAD: 50 people, ten captures each of the face and of two prints.

python -m benchmarks.spectral_dataset SPECTRA_FOLDER OUT_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.spectral_library import half, load_library
from bonaface.spectral.simulation.cameras import Portrait
from bonaface.spectral.simulation.dataset import write_dataset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("spectra", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    library, rng = half(load_library(arguments.spectra)), np.random.default_rng(2017)
    arguments.out.mkdir(parents=True)
    write_dataset(arguments.out, library, Portrait(), ("inkjet", "laser"), takes=10, rng=rng)


if __name__ == "__main__":
    main()
