"""Error rates of a preset, as `evaluate` runs it at its own threshold, beside those of the MiniFASNet pair.

    python -m benchmarks.accuracy SETS --cache FOLDER [--preset NAME] [--out FOLDER]

Each cell has the ACER, then the attacks accepted and the genuine trials refused. A retry counts as a refusal.
With --out, `bonaface compare` can pair FOLDER/SUITE/SET/{bonaface,peer}/scores-eval.csv.
"""

from pathlib import Path

from benchmarks import suites
from benchmarks.suites import Entry
from bonaface.evaluation.runner import Scored
from bonaface.recipes.recipe import Recipe


def run(entry: Entry, recipe: Recipe, cache: Path) -> list[Scored]:
    with entry.extracted(recipe, cache) as (runner, protocol):
        return [scored for fold in protocol.folds for scored in runner.run(fold.test, fold.name)]


def main() -> None:
    options, recipe = suites.parse_arguments(__doc__)
    for suite, entries in suites.by_name(options, recipe).items():
        suites.report(
            suite, {entry: run(entry, recipe, options.cache) for entry in entries}, recipe, options.out
        )


if __name__ == "__main__":
    main()
