"""Error rates by the cross-day protocol, at the threshold that the product sets before it sees a probe.

    python -m benchmarks.accuracy plain=FOLDER [mono=FOLDER ...] [--peer SCORES.csv] [--recipe FILE] [--studies]

Each FOLDER has a manifest.csv. SCORES.csv has a peer's probability of live: a row a clip and a column a track.
--studies adds experiments on the first track. Features are cached, as `bonaface evaluate` caches them.
"""

import argparse
import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bonaface.evaluation.cache import FeatureCache, default_folder
from bonaface.evaluation.datasets import open_dataset
from bonaface.evaluation.engines import on_threads, unwatched
from bonaface.evaluation.runner import Runner
from bonaface.features.extractor import pin
from bonaface.metrics import rate_interval
from bonaface.recipes.files import choose_recipe
from bonaface.recipes.presets import PRESETS
from bonaface.recipes.recipe import Recipe

Outcome = tuple[str, bool, bool]
"""A trial's subject, whether it was genuine, and whether it was called live."""


class Track:
    """One version of the clips, with the features of all of them extracted."""

    def __init__(self, name: str, folder: str, recipe: Recipe) -> None:
        self.name, self.dataset = name, open_dataset(Path(folder, "manifest.csv"))
        protocol = self.dataset.protocol("cross-day")
        self.cohorts = [fold.test for fold in protocol.folds]
        self.runner = Runner(self.dataset, recipe, FeatureCache(default_folder(), recipe, "cpu"), site=True)
        self.runner.extract(protocol, on_threads, unwatched)

    def scored(self, *, site: bool) -> list:
        self.runner.site = site
        return [scored for cohort in self.cohorts for scored in self.runner.run(cohort, "")]


def outcomes(scored: Iterable) -> list[Outcome]:
    return [
        (trial.subject, trial.bona_fide, trial.verdict == "live") for trial in (one.trial() for one in scored)
    ]


def report(label: str, trials: list[Outcome]) -> None:
    """ACER, then each class's errors with their 95% interval over people, then whose they were."""
    rates, parts, erring = [], [], {}
    for genuine, name in ((False, "attacks accepted"), (True, "genuine refused")):
        chosen = [(subject, live != genuine) for subject, kind, live in trials if kind == genuine]
        subjects, wrong = zip(*chosen, strict=True)
        low, high = rate_interval(wrong, subjects)
        rates.append(np.mean(wrong))
        parts.append(f"{name} {sum(wrong)}/{len(wrong)} ({low:.0%} to {high:.0%})")
        for subject in sorted(set(subjects)):
            erring.setdefault(subject, []).append(sum(bad for who, bad in chosen if who == subject))
    people = " ".join(f"{who}:{'+'.join(map(str, counts))}" for who, counts in erring.items() if any(counts))
    print(f"{label:<38} ACER {np.mean(rates):5.1%}  {', '.join(parts)}  {people}", flush=True)


def report_peer(track: Track, scores: dict[str, dict[str, str]]) -> None:
    def score(item) -> float:
        return float(scores[track.dataset.name_of(item)][track.name])

    trials = [(probe, cohort.enrolment[probe.subject]) for cohort in track.cohorts for probe in cohort.probes]
    for label, threshold in (
        ("at 0.5", lambda enrolled: 0.5),
        ("at the lowest enrolment clip", lambda enrolled: min(map(score, enrolled))),
        ("at the lower of the two", lambda enrolled: min(0.5, *map(score, enrolled))),
    ):
        judged = [(probe.subject, probe.bona_fide, score(probe) >= threshold(own)) for probe, own in trials]
        report(f"  peer {label}", judged)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tracks", nargs="+", metavar="NAME=FOLDER")
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--recipe")
    parser.add_argument("--studies", action="store_true")
    options = parser.parse_args()
    recipe = pin(choose_recipe(None, options.recipe) or PRESETS["default"])
    print(f"{recipe.name} recipe, {recipe.detector} detector")
    tracks = []
    for argument in options.tracks:
        tracks.append(track := Track(*argument.split("=", 1), recipe))
        for mode in ("solo", "site"):
            report(f"{track.name}, {mode}", outcomes(track.scored(site=mode == "site")))
        if options.peer:
            rows = csv.DictReader(options.peer.read_text().splitlines())
            report_peer(track, {row["path"]: row for row in rows})
    if options.studies:
        from benchmarks import accuracy_studies

        accuracy_studies.run(tracks)


if __name__ == "__main__":
    main()
