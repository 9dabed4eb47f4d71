"""A study's findings as tables, beside the figures that the kernel Fisher null-space paper reports."""

import statistics
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources
from typing import Any

from bonaface.evaluation.breakdown import person, rates, spread
from bonaface.evaluation.protocols import Protocol
from bonaface.evaluation.report.content import Cell, ReportTable
from bonaface.evaluation.runner import RecipeRunner
from bonaface.evaluation.studies import DENSE, Findings, run_study
from bonaface.evaluation.trials import Trial, at_each_persons_eer, grouped

TITLES = {
    "kernels": "Kernels (the paper's Table I)",
    "sparsity": "Sparsity (the paper's Table II)",
    "aggregation": "Aggregation over frames (the paper's Table III)",
    "baselines": "Baselines on the same kernel",
}
HEADINGS = {"kernels": "View", "sparsity": "Non-zeros", "aggregation": "Score", "baselines": "Method"}
# The paper uses these protocols of its four datasets.
PUBLISHED_PROTOCOLS = ("grandtest", "protocol-4")
NOTE = (
    "In %. One-class models of each person's bona fide frames. As in the paper, the threshold is at each person's "
    "EER on these same trials, which a deployment cannot do. EER and AUC are means over people."
)


@cache
def published() -> dict[str, Any]:
    return tomllib.loads((resources.files("bonaface.evaluation") / "published.toml").read_text("utf-8"))


def study_tables(study: str, runner: RecipeRunner, protocol: Protocol) -> list[ReportTable]:
    return tables_of(study, run_study(study, runner, protocol), runner.dataset.kind, protocol.name)


def tables_of(study: str, findings: Mapping[str, Findings], dataset: str, protocol: str) -> list[ReportTable]:
    """`dataset` is the kind of dataset that the findings are from."""
    ours = {name: _figures(found.trials) for name, found in findings.items()}
    same_data = dataset in published()["datasets"] and protocol in PUBLISHED_PROTOCOLS
    if study == "baselines":
        return _comparisons(ours, dataset if same_data else None)

    place = published()["datasets"].index(dataset) if same_data else len(published()["datasets"])
    columns = [
        HEADINGS[study],
        "ACER",
        "EER",
        "AUC",
        "Paper's ACER" if same_data else "Paper's ACER, its 4 datasets",
    ]
    if study == "sparsity":
        columns += ["Frames kept", "ms a frame", "Speed-up", "Paper's ms", "Paper's speed-up"]
    rows = []
    for name, figures in ours.items():
        theirs = published()[study].get(name)
        row = [
            name,
            figures["pooled ACER"],
            figures["EER"],
            figures["AUC"],
            theirs and f"{theirs[place]:.2f}",
        ]
        if study == "sparsity":
            row += _cost(findings[name], findings[DENSE])
            row += [f"{theirs[-1]:.3f}", str(theirs[-2])] if theirs else [None, None]
        rows.append(row)
    return [ReportTable(TITLES[study], columns, rows, NOTE)]


def _figures(trials: Sequence[Trial]) -> dict[str, Cell]:
    judged = at_each_persons_eer(trials)
    pooled, folds = rates(judged), [rates(fold) for fold in grouped(judged, lambda t: t.fold).values()]
    people = [person(own) for own in grouped(trials, lambda t: t.subject).values()]
    return {
        **{
            name.upper(): _percent(**spread([fold[name] for fold in folds]))
            for name in ("apcer", "bpcer", "acer")
        },
        "HTER": _percent(pooled["hter"]),
        **{name.upper(): _percent(spread([one[name] for one in people])["mean"]) for name in ("eer", "auc")},
        "pooled ACER": _percent(pooled["acer"]),
    }


def _percent(mean: float | None, deviation: float | None = None) -> Cell:
    if mean is None:
        return None
    return f"{100 * mean:.2f}" + ("" if deviation is None else f" ± {100 * deviation:.2f}")


def _cost(found: Findings, dense: Findings) -> list[Cell]:
    if not found.seconds:
        return [None] * 3
    seconds = statistics.median(found.seconds)
    speed_up = statistics.median(dense.seconds) / seconds
    return [f"{statistics.mean(found.kept):.1f}", f"{1000 * seconds:.3f}", f"{speed_up:.1f}"]


def _comparisons(ours: Mapping[str, Mapping[str, Cell]], dataset: str | None) -> list[ReportTable]:
    """On one of the paper's datasets, its tables for it. On other data, its figures for the same four methods."""
    metrics = ["APCER", "BPCER", "ACER", "HTER", "EER", "AUC"]
    rows = [[name, *(figures[metric] for metric in metrics)] for name, figures in ours.items()]
    note = (
        f"{NOTE} APCER, BPCER and ACER are means and deviations over folds. Every method scores a presentation by "
        "the mean of its frames' raw scores. The paper's own figures for the Fisher null-space use probabilities."
    )
    tables = [ReportTable(TITLES["baselines"], ["Method", *metrics], rows, note)]
    if dataset is None:
        shared = [table for table in published()["comparisons"] if ours.keys() <= table["methods"].keys()]
        columns = ["Method", *(f"{table['dataset']} {table['metrics'][-1]}" for table in shared)]
        rows = [[name, *(table["methods"][name][-1] for table in shared)] for name in ours]
        return [*tables, ReportTable("The paper's baselines, on its own datasets", columns, rows, "In %.")]
    for table in published()["comparisons"]:
        if table["dataset"] == dataset:
            metrics = table["metrics"]
            columns = [
                "Method",
                *(f"Paper's {name}" for name in metrics),
                *(f"{name} here" for name in metrics),
            ]
            rows = [
                [name, *theirs, *(ours.get(name, {}).get(metric) for metric in metrics)]
                for name, theirs in table["methods"].items()
            ]
            tables.append(
                ReportTable(
                    f"The paper's {table['title']}", columns, rows, f"In %. {table.get('note', '')}".strip()
                )
            )
    return tables
