"""Error rates of a preset through `evaluate`, at the product's own threshold, beside those of the MiniFASNet pair.

    python -m benchmarks.accuracy SETS --cache FOLDER [--preset NAME]

Each cell has the ACER, then the attacks accepted and the genuine trials refused. A retry counts as a refusal.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import suites
from benchmarks.suites import Entry, Errors
from bonaface.evaluation.experiment import run_experiment
from bonaface.features.availability import runnable
from bonaface.recipes.presets import preset
from bonaface.recipes.recipe import Recipe


def compare(label: str, entry: Entry, trials: list[dict[str, str]]) -> tuple[Errors, Errors]:
    peer_accepts, genuine = entry.peer_accepts(), [row["is_bonafide"] == "True" for row in trials]
    ours = Errors.of(zip(genuine, [row["verdict"] == "live" for row in trials], strict=True))
    peers = Errors.of(zip(genuine, [peer_accepts[row["test_label"]] for row in trials], strict=True))
    print(f"{label:<24}{ours!s:<30}{peers}", flush=True)
    return ours, peers


def run_suite(title: str, entries: list[Entry], recipe: Recipe, cache: Path) -> None:
    print(f"\n{title:<24}{'bonaface':<30}peer")
    acers = []
    for entry in entries:
        with tempfile.TemporaryDirectory() as out:
            run_experiment(entry.manifest, out, protocol=entry.protocol, recipe=recipe, cache=cache)
            trials = suites.read_rows(Path(out, "scores-eval.csv"))
        ours, peers = compare(entry.name, entry, trials)
        # Without classifiers a close-up is a retry, by design.
        if ours.attacks and (recipe.classifiers or not entry.name.endswith("-tight")):
            acers.append((ours.acer, peers.acer))
        for group in sorted({row["ethnicity"] for row in trials if "ethnicity" in row}):
            compare(f"  {group}", entry, [row for row in trials if row["ethnicity"] == group])
    ours_mean, peers_mean = np.mean(acers, axis=0)
    print(f"{f'Mean ACER of {len(acers)}':<24}{ours_mean:<30.2%}{peers_mean:.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--preset", default="default")
    options = parser.parse_args()
    recipe = runnable(preset(options.preset))
    print(
        f"{recipe.name} preset, {recipe.detector} detector, cues: {', '.join(cue.name for cue in recipe.cues)}"
    )
    run_suite("Enrolled", suites.enrolled(options.sets), recipe, options.cache)
    if recipe.classifiers:
        run_suite("Strangers", suites.strangers(options.sets), recipe, options.cache)


if __name__ == "__main__":
    main()
