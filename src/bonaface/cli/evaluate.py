"""`bonaface evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from bonaface.cli.batch_options import choose_engine, engine_options, watch
from bonaface.cli.metrics import aligned, describe
from bonaface.cli.options import device_option, preset_option, recipe_option
from bonaface.cli.output import json_option, printable

STUDIES = ("kernels", "sparsity", "aggregation", "baselines")
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("source", type=click.Path(path_type=Path))
@click.option(
    "--protocol", metavar="NAME", help="cross-day, same-day, strangers, or one of the dataset's own."
)
@click.option(
    "--out", required=True, type=FOLDER, help="The folder for scores, metrics.json and report.html."
)
@preset_option
@recipe_option
@click.option(
    "--system",
    metavar="NAME",
    help="Evaluate another system: minifasnet, the experts of FILE.toml alone, or your own code as FILE.py:NAME or "
    "MODULE:NAME.",
)
@click.option("--threshold", type=float, help="The lowest score that is live, in place of the system's own.")
@click.option("--frames", type=click.IntRange(1, 500), help="How many to take from each presentation.")
@click.option(
    "--view",
    "views",
    multiple=True,
    metavar="NAME",
    help="Keep only this view of the recipe. May be repeated.",
)
@click.option("--site", is_flag=True, help="Enrol a fold's people in one store, not each in their own.")
@click.option(
    "--criterion",
    metavar="NAME",
    help="`product` for its own threshold, or how to choose one on the development set, as for `metrics`.  "
    "[default: eer if the protocol has such a set, else product]",
)
@click.option(
    "--study",
    "studies",
    multiple=True,
    type=click.Choice([*STUDIES, "all"], case_sensitive=False),
    help="Add a table of the kernel Fisher null-space paper. May be repeated.",
)
@click.option("--thumbnails", is_flag=True, help="Show the faces of the worst cases in the report.")
@click.option("--cache", type=FOLDER, help="Keep the faces' features here, for later runs.")
@device_option
@engine_options
@json_option
def evaluate(
    source: Path,
    out: Path,
    preset: str | None,
    recipe: str | None,
    studies: tuple[str, ...],
    cache: Path | None,
    engine: str,
    address: str | None,
    workers: int | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Run a protocol on a dataset, and report its error rates.

    SOURCE is a manifest, or the folder of Replay-Attack, Replay-Mobile, OULU-NPU, MSU-MFSD or NUAA. An
    interrupted run resumes.
    """
    from bonaface.evaluation.experiment import run_experiment
    from bonaface.recipes.files import choose_recipe

    summary = run_experiment(
        source,
        out,
        recipe=choose_recipe(preset, recipe),
        studies=STUDIES if "all" in studies else studies,
        cache=cache,
        engine=choose_engine(engine, address, workers),
        progress=watch,
        **settings,
    )
    if as_json:
        click.echo(json.dumps(summary))
        return
    lines = list(describe(summary | {"file": summary["title"]}))
    if summary["per_person_eer"] is not None:
        lines.append(f"  {'EER (mean over people)':<30}{summary['per_person_eer']:>8.2%}")
    for table in summary["tables"]:
        lines += ["", table["title"], *aligned(table["columns"], table["rows"]), table["note"]]
    lines += ["", f"Report: {out / 'report.html'}", *([f"Cached face features: {cache}"] if cache else [])]
    click.echo("\n".join(map(printable, lines)))
