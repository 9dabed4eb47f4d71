"""Choose the default preset's weights on two datasets, and count its errors on the third.

    python -m benchmarks.left_out SETS --cache FOLDER [--preset no-classifiers] [--out FOLDER]

Every point of a grid is run on every protocol of the enrolled suite. A dataset is then scored at the point that did
best on the other two, so no figure comes from data that chose its weights. The last line is the choice on all three.
With --out, it leaves score files as `benchmarks.accuracy` does.
"""

import itertools
from collections.abc import Iterator
from copy import replace
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import suites
from benchmarks.suites import Entry, Errors
from bonaface.cues import Cue
from bonaface.cues.cue import Evidence
from bonaface.evaluation.runner import Judged, Scored
from bonaface.observations import Observation
from bonaface.recipes.recipe import Recipe
from bonaface.visible.judging.decision import FaceScores

GRID = {
    ("familiarity", "weight"): (0.25, 0.5, 0.75),
    ("familiarity", "neutral"): (0.4, 0.45, 0.5),
    ("close crops", "weight"): (0.0125, 0.025, 0.05),
    ("recaptures", "weight"): (0.5, 1.0, 1.5),
}
GRID_WITHOUT_PAIR = {("familiarity to DINOv2", "weight"): (0.025, 0.05, 0.075, 0.1, 0.15)}
# An attack that passes costs more than a retry, and these sets have few attacks that fill the frame.
ATTACK_COST = 5

Point = dict[tuple[str, str], float]


@dataclass(frozen=True)
class Probe:
    """As the shipped weights score it, and with the evidence of all its cues, which no point of the grid changes."""

    shipped: Scored
    observation: Observation | None
    evidence: dict[str, Evidence]

    def scored(self, recipe: Recipe, cues: list[Cue]) -> Scored:
        if not self.evidence:
            return self.shipped
        scores = FaceScores.before_evidence(recipe.policy, self.observation)
        for cue in (cue for cue in cues if cue.name in self.evidence):
            faces = scores.open_to(cue, recipe.policy)
            scores = scores.adding(cue, self.evidence[cue.name], faces, self.observation)
        return replace(self.shipped, judged=Judged(recipe, self.observation, scores))


def probes_of(entry: Entry, recipe: Recipe, cache: Path) -> Iterator[Probe]:
    with entry.extracted(recipe, cache) as (runner, protocol):
        for fold in protocol.folds:
            for scorer, probes in runner.claims(fold.test, fold.name):
                for probe in probes:
                    seen = runner.observe(probe)
                    cues, enrolments = (
                        ([], None) if isinstance(scorer, str) or not seen else scorer.cues_for(seen)
                    )
                    evidence = {cue.name: cue.score(seen, enrolments) for cue in cues}
                    yield Probe(runner.scored(probe, fold.name, runner.judge(scorer, probe)), seen, evidence)


def scored_at(point: Point, recipe: Recipe, probes: list[Probe]) -> list[Scored]:
    cues = [
        replace(cue, **{key: value for (name, key), value in point.items() if name == cue.name})
        for cue in recipe.policy.cues
    ]
    return [probe.scored(recipe, cues) for probe in probes]


def errors_at(point: Point, recipe: Recipe, probes: list[Probe]) -> Errors:
    return Errors.among(scored.trial(recipe.policy.threshold) for scored in scored_at(point, recipe, probes))


def main() -> None:
    options, recipe = suites.parse_arguments(__doc__)
    grid = GRID if recipe.features.pair else GRID_WITHOUT_PAIR
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    named = suites.by_name(options, recipe)
    probes = {
        entry: list(probes_of(entry, recipe, options.cache)) for suite in named.values() for entry in suite
    }
    counted = [entry for entry in named["enrolled"] if suites.counts_in_mean(entry.name)]
    errors = [{entry: errors_at(point, recipe, probes[entry]) for entry in counted} for point in points]

    def best(without: str | None) -> Point:
        others = [entry for entry in counted if entry.dataset != without]
        costs = [sum(ATTACK_COST * at[entry].apcer + at[entry].bpcer for entry in others) for at in errors]
        return points[int(np.argmin(costs))]

    for suite, entries in named.items():
        left_out = {entry: scored_at(best(entry.dataset), recipe, probes[entry]) for entry in entries}
        suites.report(f"{suite}-left-out", left_out, recipe, options.out)
    for without in (*suites.DATASETS, None):
        chosen = ", ".join(f"{name} {key} {value}" for (name, key), value in best(without).items())
        print(f"Chosen {f'without {without}' if without else 'on all'}: {chosen}")


if __name__ == "__main__":
    main()
