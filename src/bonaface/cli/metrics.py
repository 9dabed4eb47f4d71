"""`bonaface metrics`: error rates from score files."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from bonaface.cli.output import json_option, printable
from bonaface.outputs import CONVERTED_SCORES, require_replaceable

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("dev", metavar="DEV.csv", type=FILE)
@click.argument("test", metavar="[EVAL.csv]", type=FILE, required=False)
@click.option(
    "--threshold",
    type=float,
    help="Accept scores from this value up.  [default: a single file's own, if it has one]",
)
@click.option(
    "--criterion",
    help="Choose the threshold on DEV.csv: eer (the default), min-hter, far, bpcerN (each attack type's "
    "APCER at most 1/N) or apcerN (BPCER at most 1/N).",
)
@click.option("--far-value", type=float, help="The pooled APCER that --criterion far allows.  [default: 0.1]")
@click.option(
    "--match-threshold",
    type=float,
    help="The face matcher's threshold, for IAPAR.  [default: where it refuses 1% of DEV.csv's bona fide]",
)
@click.option(
    "--non-responses",
    type=click.Choice(["exclude", "refuse"]),
    default="refuse",
    show_default=True,
    help="Count retries and rows without a score as refused, or leave them out of the error rates. "
    "With `refuse`, a retry whose score meets a new threshold counts as accepted.",
)
@click.option("--intervals/--no-intervals", default=True, help="95% intervals that resample people.")
@click.option("--write", type=FILE, help="Also write the last file here, in the form that bob reads.")
@json_option
def metrics(
    dev: Path,
    test: Path | None,
    threshold: float | None,
    criterion: str | None,
    far_value: float | None,
    match_threshold: float | None,
    non_responses: str,
    intervals: bool,
    write: Path | None,
    as_json: bool,
) -> None:
    """Report ISO/IEC 30107-3 error rates from score files.

    The threshold is chosen on DEV.csv, and the figures are those of the last file named. A single file that
    `score` or `evaluate` wrote is reported as it was judged.
    """
    if threshold is not None and criterion is not None:
        raise click.UsageError("give --threshold or --criterion, not both")
    if far_value is not None and (criterion or "").lower() != "far":
        raise click.UsageError("--far-value goes with --criterion far")
    if write is not None:
        require_replaceable(write, CONVERTED_SCORES)

    from bonaface.evaluation.score_metrics import measure_files
    from bonaface.manifests import convert_scores

    summary = measure_files(
        dev,
        test,
        threshold=threshold,
        criterion=criterion,
        far=0.1 if far_value is None else far_value,
        match_threshold=match_threshold,
        exclude_non_responses=non_responses == "exclude",
        intervals=intervals,
    )
    if write is not None:
        convert_scores(test or dev, write)
    if as_json:
        click.echo(json.dumps(summary))
        return
    lines = [*describe(summary["dev"]), "", *describe(summary)] if test else describe(summary)
    click.echo("\n".join(map(printable, lines)))


def describe(summary: dict[str, Any]) -> Iterator[str]:
    counts, intervals = summary["counts"], summary["intervals"] or {}

    def line(label: str, rate: float | None, key: str = "", count: dict[str, int] | None = None) -> str:
        value = "-" if rate is None else f"{rate:.2%}"
        interval = "{:.2%} to {:.2%}".format(*intervals[key]) if key in intervals else ""
        tally = "{errors:,} of {total:,}".format(**count) if count else ""
        return f"  {label:<30}{value:>8}  {tally:<20}  {interval}".rstrip()

    subjects = summary["subjects"]
    people = f" from {subjects:,} {'person' if subjects == 1 else 'people'}" if subjects else ""
    yield "{}: {:,} bona fide and {:,} attack presentations{}".format(
        summary["file"], counts["bona_fide"]["total"], counts["attacks"]["total"], people
    )
    yield from (f"Warning: {warning}" for warning in summary["warnings"])
    yield f"At threshold {summary['threshold']!r} ({summary['threshold_source']})"
    if intervals:
        yield f"{'':64}95% interval"
    yield line("APCER, worst type", summary["apcer"], "apcer")
    for name, rate in summary["apcer_by_type"].items():
        yield line(f"  {name}", rate, count=counts["by_type"][name])
    yield line("APCER, pooled", summary["apcer_pooled"], "apcer_pooled", counts["attacks"])
    yield line("BPCER", summary["bpcer"], "bpcer", counts["bona_fide"])
    yield line("ACER (worst type)", summary["acer"], "acer")
    yield line("HTER (pooled)", summary["hter"], "hter")

    yield f"Non-responses (retries), {summary['non_responses']}"
    yield line("APNRR", summary["apnrr"], count=counts["attack_non_responses"])
    yield line("BPNRR", summary["bpnrr"], count=counts["bona_fide_non_responses"])

    if "iapar" in summary:
        yield f"With the matcher at {summary['match_threshold']!r} ({summary['match_threshold_source']})"
        yield line("IAPAR", summary["iapar"])
        yield line("IAPAR of the matcher alone", summary["iapar_matcher_alone"])
        yield line("FRR", summary["frr"])
        yield line("RIAPAR", summary["riapar"])

    if summary["eer"] is not None:
        yield "At thresholds placed on these same scores"
        yield line("EER (pooled)", summary["eer"], "eer")
        yield line("AUC (pooled)", summary["auc"], "auc")
        for point, rate in summary["bpcer_at_apcer"].items():
            yield line(f"BPCER at worst APCER {float(point):.0%}", rate)
        for point, rate in summary["apcer_at_bpcer"].items():
            yield line(f"Worst APCER at BPCER {float(point):.0%}", rate)


def aligned(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    cells = [["-" if cell is None else printable(str(cell)) for cell in row] for row in (columns, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(map(str.ljust, row, widths, strict=False)).rstrip()
