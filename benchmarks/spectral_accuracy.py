"""Error rates of the spectral detectors on simulated captures.

    python -m benchmarks.spectral_accuracy SPECTRA_FOLDER [--seed N] [--rounds N]
        [--camera TEXT] [--black-level SHARE] [--held-out]

Each round draws new training people and a new half of the mask materials for the SVMs. Everyone else, and the
other half, are the test. A capture that cannot be judged counts as refused.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import spectral_simulation as simulation
from benchmarks.spectral_library import Library, load_library
from benchmarks.spectral_simulation import Drawing, Portrait
from bonaface.manifests import Label, Presentation
from bonaface.metrics import Curve, count_errors
from bonaface.spectral import CaptureReader
from bonaface.spectral.methods import ONE_CLASS, Method
from bonaface.spectral.samples import Sample, score_samples
from bonaface.spectral.training import fit_linear, fit_one_class

CAMERAS = {
    "Portrait, 7 bands": Portrait(),
    "Drawing, 7 bands": Drawing(),
    "Drawing, 450, 550, 650, 850 and 940 nm": Drawing((450, 550, 650, 850, 940), band_width=40, noise=0.01),
    "Drawing, 61 bands of 400-1000 nm": Drawing(tuple(range(400, 1001, 10)), band_width=10, side=48),
    "Drawing, 31 bands of 400-700 nm": Drawing(tuple(range(400, 701, 10)), band_width=10, side=48),
    "Drawing, colour and 850 nm": Drawing((460, 540, 610, 850), band_width=80, noise=0.01),
}
METHODS = [Method.named(name) for name in (ONE_CLASS, "svm", "svm-normalised")]
PRINTS_AND_DISPLAYS = ("inkjet", "laser", "display")


def simulate(library: Library, camera, rng: np.random.Generator) -> list[Sample]:
    """Three bona fide captures of everyone, their prints and displays, and whole and partial masks."""
    reader = CaptureReader(wavelengths=camera.wavelengths, cropped=camera.cropped)
    materials = list(library.materials)

    def sample(subject, surfaces, attack="", material=""):
        label = Label.ATTACK if attack else Label.BONA_FIDE
        row = Presentation(Path(), str(subject), label, attack, groups={"material": material})
        return Sample.of(row, reader.face(camera.capture(surfaces, rng)), METHODS)

    samples = []
    for subject, repeats in enumerate(library.skin):
        faces = [simulation.person(skin, rng) for skin in repeats]
        samples += [sample(subject, face) for face in faces]
        samples.append(sample(subject, simulation.inkjet(faces[0], library), "inkjet"))
        samples.append(sample(subject, simulation.laser(faces[0], library), "laser"))
        samples.append(
            sample(subject, simulation.display(faces[0], library.displays[subject % 3]), "display")
        )
        for place, face in enumerate(faces):
            name = materials[(3 * subject + place) % len(materials)]
            samples.append(sample(subject, simulation.mask(face, library.materials[name]), "mask", name))
            partly = replace(face, cover=library.materials[name], third=rng.choice(simulation.THIRDS))
            samples.append(sample(subject, partly, "third", name))
    return samples


def one_round(library: Library, samples: list[Sample], people: int, rng: np.random.Generator) -> dict:
    """Each figure as (sum, count), so that rounds can be pooled."""
    known = set(map(str, rng.permutation(len(library.skin))[:people]))
    seen = set(rng.permutation(list(library.materials))[: len(library.materials) // 2])
    darkest = set(map(str, library.darkest()))
    train, test, others = [], [], []
    for sample in samples:
        row = sample.presentation
        if row.subject in known:
            if row.bona_fide or (row.attack_type == "mask" and row.groups["material"] in seen):
                train.append(sample)
        elif row.bona_fide or (row.attack_type == "mask" and row.groups["material"] not in seen):
            test.append(sample)
        elif row.attack_type != "mask":
            others.append(sample)

    detector = fit_one_class(train)
    scores = score_samples(detector, ONE_CLASS, test)
    figures = {"EER": (Curve.of(scores).eer, 1)}
    for name in ("svm", "svm-normalised"):
        figures[f"EER, {name}"] = Curve.of(score_samples(fit_linear(name, train), name, test)).eer, 1
    errors = count_errors(scores, detector.threshold)
    dark = scores.select(np.isin(scores.subject.values(), list(darkest)))
    by_type = count_errors(score_samples(detector, ONE_CLASS, others), detector.threshold).by_type
    counts = {
        "BPCER": errors.bona_fide,
        "BPCER, darkest": count_errors(dark, detector.threshold).bona_fide,
        "APCER, mask": errors.attacks,
        **{name: by_type[name] for name in (*PRINTS_AND_DISPLAYS, "third")},
    }
    return figures | {name: (count.errors, count.total) for name, count in counts.items()}


def pooled_rates(library: Library, samples: list[Sample], people: int, rounds: int, rng) -> dict[str, float]:
    totals = defaultdict(lambda: np.zeros(2))
    for _ in range(rounds):
        for name, figure in one_round(library, samples, people, rng).items():
            totals[name] += figure
    return {name: part / whole for name, (part, whole) in totals.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("spectra", type=Path)
    parser.add_argument("--seed", type=int, default=2017)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--camera", default="", help="only the cameras whose name holds this text")
    parser.add_argument("--black-level", type=float, default=0.0, help="a share of the sensor's range")
    parser.add_argument("--held-out", action="store_true", help="only half of the people and materials")
    arguments = parser.parse_args()
    library = load_library(arguments.spectra)
    if arguments.held_out:
        library = library.held_out()
    headed = False
    for place, (name, camera) in enumerate(CAMERAS.items()):
        if arguments.camera not in name:
            continue
        rng = np.random.default_rng([arguments.seed, place])
        samples = simulate(library, replace(camera, black_level=arguments.black_level), rng)
        for people in (10, 20):
            rates = pooled_rates(library, samples, people, arguments.rounds, rng)
            if not headed:
                headed = True
                print(
                    "| Simulated camera | People |",
                    " | ".join(rates),
                    "|\n" + "|---" * (len(rates) + 2) + "|",
                )
            print(
                f"| {name} | {people} |",
                " | ".join(f"{100 * r:.1f}" for r in rates.values()),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
