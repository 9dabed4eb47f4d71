"""Write an experiment's folder."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bonaface.evaluation.breakdown import group_columns, measure_trials
from bonaface.evaluation.report.content import ReportFigure, ReportTable
from bonaface.evaluation.report.one_system import WORST_CASES_FILE, Thumbnail, system_page, worst_cases_table
from bonaface.evaluation.report.page import render_page
from bonaface.evaluation.trials import Trial, common_threshold, labelled
from bonaface.manifests import write_atomically, write_scores, write_table
from bonaface.outputs import METRICS, REPORT, TRIAL_SCORES, WORST_CASES, require_replaceable


def require_report_replaceable(folder: str | Path, *, dev: bool) -> None:
    """Refuse a folder in which a report, with or without development scores, would replace another's file."""
    kinds = {"scores-eval.csv": TRIAL_SCORES, "metrics.json": METRICS, "report.html": REPORT}
    kinds[WORST_CASES_FILE] = WORST_CASES
    if Path(folder).exists():
        for name, kind in (kinds | {"scores-dev.csv": TRIAL_SCORES} if dev else kinds).items():
            require_replaceable(Path(folder, name), kind)


def write_report(
    folder: str | Path,
    trials: Sequence[Trial],
    *,
    title: str,
    threshold_source: str,
    dev_trials: Sequence[Trial] = (),
    facts: Mapping[str, str] = {},
    tables: Sequence[ReportTable] = (),
    figures: Sequence[ReportFigure] = (),
    warnings: Sequence[str] = (),
    thumbnail: Thumbnail | None = None,
    foreign: bool = False,
) -> dict[str, Any]:
    """Write scores-eval.csv, scores-dev.csv if there are `dev_trials`, metrics.json, report.html and worst-cases.csv.

    Parameters
    ----------
    threshold_source : where the trials' thresholds came from, in words that follow "Threshold:".
    facts : what a reader needs to repeat the experiment, such as the dataset, the protocol and its rule.
    tables, figures : shown after the standard ones. Tables also go into metrics.json.
    thumbnail : gives a uint8 RGB image, or None, for each of the worst cases. Without it no face is shown.
    foreign : whether the scores come from the user's own code, and so may run the wrong way.

    Returns
    -------
    What metrics.json holds.
    """
    # Both files must be on one scale, or a threshold chosen on one would mean nothing on the other.
    margins = common_threshold([*dev_trials, *trials]) is None
    measure = partial(measure_trials, threshold_source=threshold_source, margins=margins, foreign=foreign)
    parts = {"scores-dev.csv": dev_trials} if dev_trials else {}
    parts["scores-eval.csv"] = trials
    summary: dict[str, Any] = measure(trials) | {
        "title": title,
        "facts": dict(facts),
        "tables": [asdict(table) for table in tables],
        "score_files": list(parts),
        "version": version("bonaface"),
    }
    summary["warnings"] += warnings
    if dev_trials:
        summary["dev"] = measure(dev_trials)
    text = json.dumps(summary, indent=2, allow_nan=False) + "\n"
    page = system_page(summary, trials, tables, figures, thumbnail)
    html = render_page(page, f"Written by bonaface {summary['version']}.", ["metrics.json", *parts])
    worst = worst_cases_table(trials)

    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    require_report_replaceable(folder, dev=bool(dev_trials))
    if not dev_trials and TRIAL_SCORES.matches(stale := folder / "scores-dev.csv"):
        stale.unlink()  # An earlier run's would pass for this one's, and give a threshold for other scores.
    for name, part in parts.items():
        write_scores(
            folder / name, labelled(part, margins=margins), [trial.name for trial in part], details(part)
        )
    write_atomically(folder / "metrics.json", text)
    write_table(folder / WORST_CASES_FILE, worst.columns, worst.rows)
    write_atomically(folder / "report.html", html)
    return summary


def details(trials: Sequence[Trial]) -> dict[str, Sequence[object]]:
    columns: dict[str, Sequence[object]] = {
        "verdict": [trial.verdict for trial in trials],
        "reasons": [" ".join(trial.reasons) for trial in trials],
        "raw_score": [None if trial.score is None else float(trial.score) for trial in trials],
        "threshold": [None if trial.threshold is None else float(trial.threshold) for trial in trials],
        "fold": [trial.fold for trial in trials],
    }
    for column in group_columns(trials):
        name = f"group_{column}" if column in (*columns, "match_score") else column
        columns[name] = [trial.groups.get(column, "") for trial in trials]
    return columns
