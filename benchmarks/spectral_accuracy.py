"""Error rates of the spectral detectors on captures simulated from measured spectra.

    python -m benchmarks.spectral_accuracy SPECTRA_FOLDER [--camera TEXT] [--people N ...] [--black-level SHARE]

Choose a design with `--half design`, and keep the held-out people and materials for reporting. Each draw simulates
new captures. Each of its rounds picks training people, and half of the mask materials for the SVMs, whose test is
the other half. Everyone else is the test. Any verdict but `live` counts as a refusal.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.spectral_camera import Drawing
from benchmarks.spectral_library import HALVES, altered, darkened, half, load_library
from bonaface.manifests import Label, ManifestRow
from bonaface.metrics import Curve, Scores
from bonaface.results import Verdict
from bonaface.spectral import CaptureReader, SpectralModel
from bonaface.spectral.methods import ONE_CLASS, Method
from bonaface.spectral.samples import Sample, score_samples
from bonaface.spectral.simulation.cameras import Camera, Portrait
from bonaface.spectral.simulation.library import TAKES, Library
from bonaface.spectral.simulation.surfaces import PICTURES, THIRDS, attack, person
from bonaface.spectral.training import fit_linear, fit_one_class

CAMERAS = {
    "7 bands, whole frames": Portrait(),
    "7 bands, cropped": Drawing(),
    "5 bands to 940 nm": Drawing((450, 550, 650, 850, 940), band_width=40, noise=0.01),
    "61 bands to 1000 nm": Drawing(tuple(range(400, 1001, 10)), band_width=10, side=48),
    "31 visible bands": Drawing(tuple(range(400, 701, 10)), band_width=10, side=48),
    "Colour and 850 nm": Drawing((460, 540, 610, 850), band_width=80, noise=0.01),
}
SVMS = ("svm", "svm-normalised")
METHODS = [Method.named(name) for name in (ONE_CLASS, *SVMS)]
LIVE, ALTERED, MASK, THIRD = "live", "altered", "mask", "third"
ADDED_MELANIN = {"darkened": 0.15, "darkened twice": 0.3}
SKINS = (LIVE, ALTERED, *ADDED_MELANIN)
FIFTHS = ("darkest fifth", "second fifth", "middle fifth", "fourth fifth", "lightest fifth")


def simulate(library: Library, camera: Camera, rng: np.random.Generator) -> list[Sample]:
    """Everyone's face, pictures, and whole and partial masks. The library's people must be in order of tone."""
    reader = CaptureReader(wavelengths=camera.wavelengths, cropped=camera.cropped)
    materials, samples = list(library.materials), []

    def add(subject, kind, surfaces, material=""):
        label = Label.BONA_FIDE if kind in SKINS else Label.ATTACK
        row = ManifestRow(Path(), str(subject), label, groups={"kind": kind, "material": material})
        samples.append(Sample.of(row, reader.face(camera.capture(surfaces, rng)), METHODS))

    for subject, takes in enumerate(library.skin):
        for take, (skin, picture) in enumerate(zip(takes, PICTURES, strict=True)):
            face, name = person(skin, rng), materials[(TAKES * subject + take) % len(materials)]
            add(subject, LIVE, face)
            add(subject, ALTERED, person(altered(skin, take), rng))
            add(subject, picture, attack(face, picture, library, rng))
            add(subject, MASK, attack(face, name, library, rng), name)
            add(subject, THIRD, replace(face, cover=library.materials[name], third=rng.choice(THIRDS)))
            if subject < len(library.skin) / 5:
                for kind, melanin in ADDED_MELANIN.items():
                    add(subject, kind, person(darkened(skin, melanin), rng))
    return samples


def one_round(library: Library, samples: list[Sample], people: int, rng: np.random.Generator) -> dict:
    """The values whose mean is each figure, so that rounds can be pooled."""
    subject = np.array([int(sample.presentation.subject) for sample in samples])
    kind, material = (np.array([s.presentation.groups[key] for s in samples]) for key in ("kind", "material"))
    known = np.isin(subject, rng.permutation(len(library.skin))[:people])
    seen = np.isin(material, rng.permutation(list(library.materials))[: len(library.materials) // 2])

    def select(chosen):
        return [samples[place] for place in np.flatnonzero(chosen)]

    train = select(known & ((kind == LIVE) | seen))
    unseen = ~known & ((kind == LIVE) | ((kind == MASK) & ~seen))
    model = SpectralModel(METHODS[0], samples[0].wavelengths, (), fit_one_class(train))
    results = [model.decide(sample.face, sample.features.get(ONE_CLASS)) for sample in select(~known)]
    kind, fifth = kind[~known], len(FIFTHS) * subject[~known] // len(library.skin)
    scores = Scores.of([result.score for result in results], kind == LIVE)
    figures = {"EER": [Curve.of(scores.select(unseen[~known])).eer]}
    for name in SVMS:
        figures[f"EER, {name}"] = [Curve.of(score_samples(fit_linear(name, train), name, select(unseen))).eer]

    verdicts = np.array([result.verdict for result in results])
    refused = verdicts != Verdict.LIVE
    return figures | {
        **{f"{name} refused": refused[kind == name] for name in SKINS},
        **{
            f"{name} refused": refused[(kind == LIVE) & (fifth == place)] for place, name in enumerate(FIFTHS)
        },
        **{f"{name} called attack": verdicts[kind == name] == Verdict.ATTACK for name in (*SKINS, "inkjet")},
        **{f"{name} accepted": ~refused[kind == name] for name in (MASK, THIRD, *PICTURES)},
    }


def pooled_rates(
    library: Library, draws: list[list[Sample]], people: int, rounds: int, rng: np.random.Generator
) -> dict[str, float]:
    pooled = defaultdict(list)
    for samples in draws * rounds:
        for name, values in one_round(library, samples, people, rng).items():
            pooled[name].extend(values)
    return {name: float(np.mean(values)) for name, values in pooled.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("spectra", type=Path)
    parser.add_argument("--camera", default="", help="only the cameras whose name holds this text")
    parser.add_argument("--people", type=int, nargs="+", default=[20], help="how many to train on")
    parser.add_argument("--black-level", type=float, default=0.0, help="a share of the sensor's range")
    parser.add_argument("--half", choices=HALVES, default=HALVES[0])
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--seed", type=int, default=2017)
    arguments = parser.parse_args()
    library = half(load_library(arguments.spectra), arguments.half)
    for place, (name, camera) in enumerate(CAMERAS.items()):
        if arguments.camera in name:
            rng = np.random.default_rng([arguments.seed, place])
            offset = replace(camera, black_level=arguments.black_level)
            draws = [simulate(library, offset, rng) for _ in range(arguments.draws)]
            for people in arguments.people:
                rates = pooled_rates(library, draws, people, arguments.rounds, rng)
                figures = "; ".join(f"{figure} {100 * rate:.1f}" for figure, rate in rates.items())
                print(f"{name}, {people} people, in %: {figures}", flush=True)


if __name__ == "__main__":
    main()
