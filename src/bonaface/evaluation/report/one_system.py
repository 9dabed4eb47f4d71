"""The report on one system's trials."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bonaface.evaluation.report import plots
from bonaface.evaluation.report.content import (
    NOTHING,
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
from bonaface.evaluation.trials import Trial, as_scores, curves_by_fold, grouped
from bonaface.manifests.vocabulary import NEVER_READ

type Thumbnail = Callable[[Trial], np.ndarray | None]

WORST_CASES_FILE = "worst-cases.csv"
WORST_CASES = 8
MAX_PEOPLE = 100
CARDS = {
    "apcer": ("APCER, worst type", "Attacks called live"),
    "bpcer": ("BPCER", "Bona fide not called live"),
    "acer": ("ACER", "The mean of those two"),
    "eer": ("EER*", "All people and attacks pooled"),
    "auc": ("AUC*", "All people and attacks pooled"),
}
RANKING = {"apcer": "Worst APCER", "acer": "ACER", "eer": "EER*", "auc": "AUC*"}


def system_page(
    summary: dict[str, Any],
    trials: Sequence[Trial],
    tables: Sequence[ReportTable] = (),
    figures: Sequence[ReportFigure] = (),
    thumbnail: Thumbnail | None = None,
) -> Page:
    """From what `measure_trials` gives, with a `title` and `facts`."""
    source = summary["threshold_source"].rstrip(".")
    if summary["score_kind"] == "raw":
        findings = {f"Threshold {summary['threshold']:.4g}": f"{source}."}
    else:
        findings = {"Threshold": f"{source}. Curves use each score less its own trial's threshold."}
    return Page(
        title=summary["title"],
        scope=scope(summary),
        findings=findings,
        warnings=summary["warnings"],
        cards=[(name, Rate.of(summary, key), note) for key, (name, note) in CARDS.items()],
        sections=[
            Section("Curves", figures=standard_figures(summary, trials)),
            Section("Errors", [at_threshold(summary), at_other_thresholds(summary), retries(summary)]),
            Section("Worst cases", worst_cases(trials, thumbnail), whole=WORST_CASES_FILE),
            Section("By fold", [by_fold(summary)] if len(summary["by_fold"]) > 1 else []),
            Section("By group", [by_group(column, rows) for column, rows in summary["by_group"].items()]),
            Section("By person", [by_person(summary["by_subject"])] if summary["subjects"] else []),
            Section("More tables", tables),
            Section("More figures", figures=figures),
            Section("Experiment", facts=summary["facts"]),
        ],
    )


def scope(summary: Mapping[str, Any]) -> str:
    totals = [summary["counts"][kind]["total"] for kind in ("bona_fide", "attacks")]
    text = "{:,} bona fide and {:,} attack trials".format(*totals)
    if (distinct := list(summary.get("distinct_presentations", {}).values())) and distinct != totals:
        text += ", from {:,} and {:,} distinct presentations".format(*distinct)
    return text + (f" of {counted(summary['subjects'], 'person', 'people')}." if summary["subjects"] else ".")


def standard_figures(summary: dict[str, Any], trials: Sequence[Trial]) -> list[ReportFigure]:
    margins = summary["score_kind"] == "margin"
    scores = as_scores(trials, None if margins else summary["threshold"])
    types = plots.colours(list(scores.attack_masks), plots.ATTACK_COLOURS)
    distributions = ReportFigure(
        "Score distributions",
        plots.distribution_figure(
            scores, summary["threshold"], "Score less its threshold" if margins else "Score"
        ),
        "The dashed line is the threshold. Trials without a score are not drawn.",
        {"bona fide trials": plots.BONA_FIDE} | types,
    )
    if not scores.has_both_classes:
        return [distributions]

    lines, point = (
        plots.curves_by_type(scores),
        [(summary["apcer_pooled"], summary["bpcer"], plots.BONA_FIDE)],
    )
    legend = {"all attacks": plots.INK} | (types if len(types) > 1 else {})
    note = "The dot is the threshold in use. A trial without a score is refused at every threshold."
    return [
        ReportFigure("DET", plots.det_figure(lines, point), note, legend),
        ReportFigure("ROC", plots.roc_figure(lines, point), note, legend),
        distributions,
        *([roc_per_person(trials)] if 0 < (summary["subjects"] or 0) <= MAX_PEOPLE else []),
    ]


def roc_per_person(trials: Sequence[Trial]) -> ReportFigure:
    people = grouped(trials, lambda trial: trial.subject)
    curves = {name: found for name, own in people.items() if name and (found := curves_by_fold(own))}
    colour = plots.colours(list(curves), plots.LINE_COLOURS)
    return ReportFigure(
        "ROC per person",
        plots.roc_figure([(curve, colour[name], 1.3) for name in curves for curve in curves[name]]),
        "A line for each person in each fold. Those without errors coincide along the top.",
        colour if len(colour) <= len(plots.LINE_COLOURS) else {},
    )


def at_threshold(summary: dict[str, Any]) -> ReportTable:
    counts = summary["counts"]
    rates = {
        **{f"APCER, {name}": Rate.counting(count) for name, count in counts["by_type"].items()},
        "APCER of all attacks": Rate.counting(counts["attacks"]),
        "BPCER, retries included": Rate.counting(counts["bona_fide"]),
        "Attack retries (APNRR)": Rate.counting(counts["attack_non_responses"]),
        "Bona fide retries (BPNRR)": Rate.counting(counts["bona_fide_non_responses"]),
        "HTER, pooled": Rate.of(summary, "hter"),
    }
    if "dev" in summary:
        rates["HTER on the development set"] = Rate.of(summary["dev"], "hter")
    return ReportTable("", ["At the threshold", "Rate"], list(rates.items()))


def at_other_thresholds(summary: dict[str, Any]) -> ReportTable:
    rates: dict[str, Cell] = {}
    if summary["subjects"] and summary["per_person_eer"] is not None:
        rates["EER per person, mean"] = Rate(summary["per_person_eer"])
        rates["ACER at each person's EER"] = Rate(summary["at_each_persons_eer"]["acer"])
    for point, rate in summary["bpcer_at_apcer"].items():
        rates[f"BPCER at a worst-type APCER of {float(point):.0%}"] = Rate(rate)
    for point, rate in summary["apcer_at_bpcer"].items():
        rates[f"Worst-type APCER at a BPCER of {float(point):.0%}"] = (
            "out of reach" if rate is None else Rate(rate)
        )
    return ReportTable("", ["At thresholds placed on these trials*", "Rate"], list(rates.items()))


def retries(summary: dict[str, Any]) -> ReportTable:
    rows = [
        [reason, *count.values()]
        for reason, count in summary["retry_reasons"].items()
        if reason not in NEVER_READ
    ]
    note = "A retry with several reasons is counted under each."
    return ReportTable("Reasons for retries", ["Reason", "Bona fide", "Attacks"], rows, note)


def breakdown(heading: str, rows: Mapping[str, Mapping[str, Any]]) -> tuple[list[str], list[list[Cell]]]:
    return [heading, "Attacks accepted", "Bona fide refused", "Retries", *RANKING.values()], [
        [
            name or "not stated",
            Rate.counting(row["counts"]["attacks"]),
            Rate.counting(row["counts"]["bona_fide"]),
            row["retries"],
            *(Rate(row[key]) for key in RANKING),
        ]
        for name, row in rows.items()
    ]


def by_fold(summary: dict[str, Any]) -> ReportTable:
    def spread(key: str) -> str:
        return " ± ".join(map(percent, summary["over_folds"][key].values()))

    columns, rows = breakdown("Fold", summary["by_fold"])
    means: list[Cell] = [
        "Mean ± deviation",
        spread("apcer_pooled"),
        spread("bpcer"),
        None,
        *map(spread, RANKING),
    ]
    return ReportTable("", columns, [*rows, means])


def by_person(people: Mapping[str, Mapping[str, Any]]) -> ReportTable:
    if len(people) <= MAX_PEOPLE:
        return ReportTable("", *breakdown("Subject", people))

    def errors(name: str) -> int:
        return sum(people[name]["counts"][kind]["errors"] for kind in ("attacks", "bona_fide"))

    worst = {name: people[name] for name in sorted(people, key=errors, reverse=True)[:MAX_PEOPLE]}
    note = f"The {MAX_PEOPLE} with most errors, of {len(people):,} people. The JSON file has them all."
    return ReportTable("", *breakdown("Subject", worst), note)


def by_group(column: str, groups: Mapping[str, Mapping[str, Any]]) -> ReportTable:
    rows = [
        [
            name or "not stated",
            Rate.counting(row["counts"]["attacks"], row["intervals"].get("apcer_pooled")),
            Rate.counting(row["counts"]["bona_fide"], row["intervals"].get("bpcer")),
            row["retries"],
            row["subjects"] or None,
        ]
        for name, row in groups.items()
    ]
    return ReportTable("", [column, "Attacks accepted", "Bona fide refused", "Retries", "People"], rows)


def ranked(trials: Sequence[Trial], bona_fide: bool) -> list[Trial]:
    """The trials of one class: errors first, the grossest at the top, and then the nearest misses."""

    def safety(trial: Trial) -> tuple[bool, float]:
        margin = 0 if math.isnan(trial.margin) else trial.margin
        return not trial.wrong, margin if bona_fide else -margin

    return sorted((t for t in trials if t.bona_fide == bona_fide and (t.wrong or t.scored)), key=safety)


def verdict_badge(trial: Trial, notes: Sequence[str]) -> Badge:
    return Badge(trial.verdict, trial.wrong, ", ".join(["error", *notes] if trial.wrong else notes))


def number(value: float | None) -> str:
    return NOTHING if value is None else f"{value:.4g}"


def worst_cases(trials: Sequence[Trial], thumbnail: Thumbnail | None) -> list[ReportTable]:
    """A presentation that was judged in several folds appears once."""
    folds = any(trial.fold for trial in trials)

    def table(title: str, bona_fide: bool, error: str) -> ReportTable:
        cases = ranked(trials, bona_fide)
        once: dict[str, Trial] = {}
        for trial in cases:
            once.setdefault(trial.name, trial)
        shown = list(once.values())[:WORST_CASES]
        errors, presentations = (sum(trial.wrong for trial in part) for part in (cases, once.values()))
        note = f"{counted(errors, 'trial was', 'trials were')} {error}"
        if presentations != errors:
            note += f", of {counted(presentations, 'presentation')}"
        if presentations > len(shown):
            note += f". These are the worst {len(shown)}"
        elif presentations < len(shown):
            note += ". The rows not in error are the nearest misses"
        rows: list[list[Cell]] = [
            [
                Case(trial.name, trial.attack_type, thumbnail(trial) if thumbnail else None),
                trial.subject or None,
                *[trial.fold] * folds,
                verdict_badge(trial, trial.reasons),
                number(trial.score),
                number(trial.threshold),
            ]
            for trial in shown
        ]
        columns = ["Presentation", "Subject", *["Fold"] * folds, "Verdict", "Score", "Threshold"]
        return ReportTable(title, columns, rows, f"{note}.")

    return [
        table("Attacks that did best", False, "accepted"),
        table("Bona fide presentations that did worst", True, "refused"),
    ]


def worst_cases_table(trials: Sequence[Trial]) -> ReportTable:
    """Every error: the attacks and then the bona fide trials, each with the worst first."""
    rows = [
        [t.name, t.subject, t.attack_type, t.fold, t.verdict, " ".join(t.reasons), t.score, t.threshold]
        for t in (*ranked(trials, False), *ranked(trials, True))
        if t.wrong
    ]
    columns = ["Presentation", "Subject", "Attack type", "Fold", "Verdict", "Reasons", "Score", "Threshold"]
    return ReportTable("Every error", columns, rows)
