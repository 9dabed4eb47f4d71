"""The report that sets systems side by side."""

from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from bonaface.evaluation.comparison import disagreements, judgements
from bonaface.evaluation.report import plots
from bonaface.evaluation.report.content import (
    RATE_NAMES,
    Badge,
    Case,
    Cell,
    Page,
    Rate,
    ReportFigure,
    ReportTable,
    Section,
    counted,
    percent,
)
from bonaface.evaluation.report.one_system import number, scope, verdict_badge
from bonaface.evaluation.systems import System
from bonaface.evaluation.trials import Trial
from bonaface.metrics import Curve
from bonaface.metrics.intervals import CONFIDENCE

DISAGREEMENTS_FILE = "disagreements.csv"
DISAGREEMENTS = 12
COMPARED = ("apcer", "bpcer", "acer", "eer")


def comparison_page(summary: dict[str, Any], systems: Sequence[System]) -> Page:
    names = [system.name for system in systems]
    return Page(
        title=f"{names[0]} against {', '.join(names[1:])}",
        scope=scope(summary["systems"][0]),
        findings=findings(summary),
        warnings=summary["warnings"],
        sections=[
            Section("Error rates", [systems_table(summary)]),
            Section("Differences", [differences_table(summary)]),
            Section("Curves", figures=curves(summary, systems)),
            Section("By attack type and group", [breakdown_table(summary)]),
            Section("Disagreements", [some_disagreements(systems)], whole=DISAGREEMENTS_FILE),
            Section(
                "Score files",
                facts={
                    own["name"]: f"{own['file']}. Threshold: {own['threshold_source']}."
                    for own in summary["systems"]
                },
            ),
        ],
    )


def findings(summary: dict[str, Any]) -> dict[str, str]:
    """In words, whether the first system differs from each of the others."""
    first, *others = summary["systems"]
    key = next((key for key in ("acer", "bpcer") if first[key] is not None), "apcer")
    return {
        f"{first['name']} against {other['name']}": (
            f"{RATE_NAMES[key]} {percent(first[key])} against {percent(other[key])}. {conclusion(difference, key)}"
        )
        for other, difference in zip(others, summary["differences"], strict=False)
    }


def conclusion(difference: dict[str, Any], key: str) -> str:
    if (rate := Rate.of(difference, key, signed=True)).interval is None:
        return "Without a subject for each trial, nothing tells this difference from chance."
    low, high = rate.interval
    if high < 0 or low > 0:
        better = difference["first" if high < 0 else "second"]
        return f"{better} is better: the interval of the difference, {rate.range} points, excludes zero."
    test = difference["sign_test"]
    if test["p_value"] >= 1 - CONFIDENCE:
        return f"This could be chance: the interval of the difference is {rate.range} points."
    ahead, behind = sorted([test["first_better"], test["second_better"]], reverse=True)
    better = difference["first" if ahead == test["first_better"] else "second"]
    return (
        f"{better} errs less for {ahead:,} people and more for {behind:,}, which is beyond chance, though the "
        f"interval of the difference, {rate.range} points, includes zero."
    )


def systems_table(summary: dict[str, Any]) -> ReportTable:
    rows = [
        [
            own["name"],
            *(Rate.of(own, key) for key in RATE_NAMES),
            number(own["threshold"]) if own["score_kind"] == "raw" else "varies",
        ]
        for own in summary["systems"]
    ]
    note = "APCER is that of each system's worst attack type, and ACER is its mean with BPCER."
    return ReportTable("", ["System", *RATE_NAMES.values(), "Threshold"], rows, note)


def differences_table(summary: dict[str, Any]) -> ReportTable:
    def people(test: dict[str, Any] | None) -> list[Cell]:
        return (
            [f"{test['first_better']} to {test['second_better']}", f"{test['p_value']:.2g}"]
            if test
            else [None] * 2
        )

    rows = [
        [
            difference["first"],
            difference["second"],
            *(Rate.of(difference, key, signed=True) for key in COMPARED),
            *people(difference["sign_test"]),
        ]
        for difference in summary["differences"]
    ]
    note = (
        "The first system's rate less the second's, in percentage points, so a negative one favours the first. "
        "A difference is real where its paired interval excludes zero. The sign test asks only for how many people "
        "each system erred less, and needs fewer people. Neither is corrected for the number of comparisons."
    )
    columns = ["System", "Against", *(RATE_NAMES[key] for key in COMPARED), "People won", "Sign test p"]
    return ReportTable("", columns, rows, note)


def breakdown_table(summary: dict[str, Any]) -> ReportTable:
    systems = summary["systems"]

    def row(title: str, counts: Sequence[dict[str, int]]) -> list[Cell]:
        return [title, *map(Rate.counting, counts)] if counts[0]["total"] else []

    rows = [
        row(f"APCER, {name}", [own["counts"]["by_type"][name] for own in systems])
        for name in systems[0]["counts"]["by_type"]
    ]
    for kind, rate, whole in (("attacks", "APCER", "APCER of all attacks"), ("bona_fide", "BPCER", "BPCER")):
        rows.append(row(whole, [own["counts"][kind] for own in systems]))
        rows += [
            row(
                f"{rate}, {column}: {value or 'not stated'}",
                [own["by_group"][column][value]["counts"][kind] for own in systems],
            )
            for column, values in systems[0]["by_group"].items()
            for value in values
        ]
    return ReportTable("", ["Error rate", *(own["name"] for own in systems)], list(filter(None, rows)))


def curves(summary: dict[str, Any], systems: Sequence[System]) -> list[ReportFigure]:
    if summary["systems"][0]["eer"] is None:
        return []
    legend = plots.colours([system.name for system in systems], plots.LINE_COLOURS)
    lines = [(Curve.of(judgements(system.trials).scores), legend[system.name], 1.8) for system in systems]
    points = [(own["apcer_pooled"], own["bpcer"], legend[own["name"]]) for own in summary["systems"]]
    note = (
        "All attacks are pooled. Each dot is a system's threshold. A trial without a score is always refused."
    )
    return [
        ReportFigure("DET", plots.det_figure(lines, points), f"Lower is better. {note}", legend),
        ReportFigure("ROC", plots.roc_figure(lines, points), f"Higher is better. {note}", legend),
    ]


def some_disagreements(systems: Sequence[System]) -> ReportTable:
    """Taken in turn from each way of disagreeing, so that the commonest does not hide the others."""
    split = disagreements(systems)
    ways: dict[tuple[bool, ...], list[tuple[Trial, ...]]] = {}
    for row in split:
        ways.setdefault((row[0].bona_fide, *(trial.wrong for trial in row)), []).append(row)
    shown = islice(filter(None, chain.from_iterable(zip_longest(*ways.values()))), DISAGREEMENTS)
    rows: list[list[Cell]] = [
        [as_case(row[0]), *map(as_judged, row)]
        for row in sorted(shown, key=lambda row: (row[0].bona_fide, [trial.wrong for trial in row]))
    ]
    wrong = [f"{system.name} on {sum(row[n].wrong for row in split):,}" for n, system in enumerate(systems)]
    note = f"The systems disagree on {counted(len(split), 'trial')}. In error: {', '.join(wrong)}."
    note += f" {len(rows)} of those trials are shown." if len(rows) < len(split) else ""
    return ReportTable("", ["Presentation", *(system.name for system in systems)], rows, note)


def as_case(trial: Trial) -> Case:
    truth = "bona fide" if trial.bona_fide else trial.attack_type or "attack"
    return Case(trial.name, ", ".join(filter(None, [truth, trial.subject, trial.fold])))


def as_judged(trial: Trial) -> Badge:
    return verdict_badge(trial, trial.reasons if trial.score is None else [number(trial.score)])


def disagreements_table(systems: Sequence[System]) -> ReportTable:
    columns = ["Presentation", "Subject", "Bona fide", "Attack type", "Fold"]
    columns += [f"{system.name} {part}" for system in systems for part in ("verdict", "score")]
    rows: list[list[Cell]] = [
        [
            *(row[0].name, row[0].subject, row[0].bona_fide, row[0].attack_type, row[0].fold),
            *(cell for trial in row for cell in (trial.verdict, trial.score)),
        ]
        for row in disagreements(systems)
    ]
    return ReportTable("", columns, rows)
