"""Error rates of a preset through `evaluate`, at the product's own threshold, beside those of the MiniFASNet pair.

    python -m benchmarks.accuracy SETS --cache FOLDER [--preset NAME]

Each cell has the ACER, then the attacks accepted and the genuine trials refused. A retry counts as a refusal.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import suites
from benchmarks.suites import Entry, Errors
from bonaface.evaluation.experiment import run_experiment
from bonaface.recipes.recipe import Recipe


def compare(entry: Entry, trials: list[dict[str, str]]) -> tuple[Errors, Errors]:
    peer_accepts, genuine = entry.peer_accepts(), [row["is_bonafide"] == "True" for row in trials]
    ours = Errors.of(zip(genuine, [row["verdict"] == "live" for row in trials], strict=True))
    return ours, Errors.of(zip(genuine, [peer_accepts[row["test_label"]] for row in trials], strict=True))


def evaluate(
    entries: list[Entry], recipe: Recipe, cache: Path
) -> Iterator[tuple[str, tuple[Errors, Errors]]]:
    for entry in entries:
        with tempfile.TemporaryDirectory() as out:
            run_experiment(entry.manifest, out, protocol=entry.protocol, recipe=recipe, cache=cache)
            trials = suites.read_rows(Path(out, "scores-eval.csv"))
        yield entry.name, compare(entry, trials)
        for group in sorted({row["ethnicity"] for row in trials if "ethnicity" in row}):
            yield f"  {group}", compare(entry, [row for row in trials if row["ethnicity"] == group])


def main() -> None:
    sets, cache, recipe = suites.parse_arguments(__doc__)
    suites.report("Enrolled", dict(evaluate(suites.enrolled(sets), recipe, cache)), recipe)
    if recipe.classifiers:
        suites.report("Strangers", dict(evaluate(suites.strangers(sets), recipe, cache)), recipe)


if __name__ == "__main__":
    main()
