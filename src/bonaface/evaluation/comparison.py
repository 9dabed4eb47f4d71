"""The figures of several systems on the same trials, and the differences between them."""

from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from itertools import combinations
from typing import Any

from bonaface.evaluation.breakdown import RATES, groupings, measure_trials, rates
from bonaface.evaluation.systems import System
from bonaface.evaluation.trials import Trial, as_scores, common_threshold
from bonaface.metrics import Judgements, paired_intervals, sign_test, summarise


def measure_systems(systems: Sequence[System], warnings: Sequence[str]) -> dict[str, Any]:
    """Everything in comparison.json. Several systems must have been through `pair`, which gives the `warnings`."""
    judged = [judgements(system.trials) for system in systems]
    figures: list[dict[str, Any]] = [
        {"name": system.name, "file": system.file.as_posix()}
        | (
            measure_trials(system.trials, system.threshold_source, foreign=system.foreign)
            if len(systems) == 1
            else measure(system, own)
        )
        for system, own in zip(systems, judged, strict=True)
    ]
    differences = [
        {
            "first": first["name"],
            "second": second["name"],
            **{
                name: None if first[name] is None else first[name] - second[name]
                for name in (*RATES, "eer", "auc")
            },
            "intervals": paired_intervals(ours, theirs) or None,
            "sign_test": asdict(sign_test(ours, theirs)) if first["subjects"] else None,
        }
        for (first, ours), (second, theirs) in combinations(zip(figures, judged, strict=True), 2)
    ]
    return {
        "compared_by": f"bonaface {version('bonaface')}",
        "warnings": [*warnings, *own_warnings(systems, figures)],
        "systems": figures,
        "differences": differences,
        "disagreements": len(disagreements(systems)),
    }


def judgements(trials: Sequence[Trial]) -> Judgements:
    threshold = common_threshold(trials)
    return Judgements(as_scores(trials, threshold), threshold or 0.0)


def measure(system: System, judged: Judgements) -> dict[str, Any]:
    return summarise(judged.scores, judged.threshold, system.threshold_source, foreign=system.foreign) | {
        "score_kind": "margin" if common_threshold(system.trials) is None else "raw",
        "by_group": {
            column: {value: rates(members) for value, members in groups.items()}
            for column, groups in groupings(system.trials).items()
        },
    }


def own_warnings(systems: Sequence[System], figures: Sequence[dict[str, Any]]) -> list[str]:
    """Each once, after the names of the systems that it concerns unless it concerns all."""
    concerned: dict[str, list[str]] = {}
    for system, own in zip(systems, figures, strict=True):
        optimism = (
            "No threshold was set beforehand, so one was chosen on these same scores, which flatters the rates. "
            "Give one with `--threshold`."
        )
        for warning in [*own["warnings"], *[optimism] * system.optimistic]:
            concerned.setdefault(warning, []).append(system.name)
    return [
        warning if len(names) == len(systems) else f"{', '.join(names)}: {warning}"
        for warning, names in concerned.items()
    ]


def disagreements(systems: Sequence[System]) -> list[tuple[Trial, ...]]:
    """The trials that some systems let in and others do not, as each judged them. Attacks come first."""
    rows = zip(*(system.trials for system in systems), strict=True)
    split = [row for row in rows if len({trial.wrong for trial in row}) > 1]
    return sorted(split, key=lambda row: row[0].bona_fide)
