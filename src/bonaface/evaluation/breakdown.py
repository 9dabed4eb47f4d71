"""The figures of an experiment: overall, and by fold, person and group."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from bonaface.errors import InputError
from bonaface.evaluation.trials import (
    Trial,
    as_scores,
    at_each_persons_eer,
    common_threshold,
    curves_by_fold,
    grouped,
)
from bonaface.metrics import Curve, confidence_intervals, count_errors, summarise
from bonaface.results import Verdict

RATES = ("apcer", "apcer_pooled", "bpcer", "acer", "hter")
# A column with more values than this is a note or a file name, not a grouping.
MAX_GROUPS = 50


def measure_trials(
    trials: Sequence[Trial], threshold_source: str, *, margins: bool = False, foreign: bool = False
) -> dict[str, Any]:
    """Everything in metrics.json. A retry counts against a bona fide trial, and is never an accepted attack.
    A trial that was never read counts only under `unread` and `retry_reasons`.

    Where thresholds differ between trials, or with `margins`, each score is taken less its threshold, and the
    threshold reported is 0.
    """
    if not trials:
        raise InputError("there are no trials to report: nobody who is probed is also enrolled")
    reasons, unread = retry_reasons(trials), [trial.bona_fide for trial in trials if not trial.read]
    trials = [trial for trial in trials if trial.read]
    threshold = None if margins else common_threshold(trials)
    by_fold = {name: rates(fold) for name, fold in grouped(trials, lambda trial: trial.fold).items()}
    by_subject = {name: person(own) for name, own in grouped(trials, lambda trial: trial.subject).items()}
    eers = [row["eer"] for row in by_subject.values() if row["eer"] is not None]
    ideal = rates(at_each_persons_eer(trials))
    scores = as_scores(trials, threshold)
    return summarise(scores, threshold or 0.0, threshold_source, unread=unread, foreign=foreign) | {
        "score_kind": "margin" if threshold is None else "raw",
        "distinct_presentations": {
            "bona_fide": len({trial.name for trial in trials if trial.bona_fide}),
            "attacks": len({trial.name for trial in trials if not trial.bona_fide}),
        },
        "retry_reasons": reasons,
        "per_person_eer": statistics.mean(eers) if eers else None,
        "at_each_persons_eer": {name: ideal[name] for name in RATES}
        | {"threshold_source": "each person's EER in each fold, chosen on these same trials"},
        "over_folds": {
            name: spread([fold[name] for fold in by_fold.values()]) for name in (*RATES, "eer", "auc")
        },
        "by_fold": by_fold,
        "by_subject": by_subject,
        "by_group": by_group(trials),
    }


def rates(trials: Sequence[Trial]) -> dict[str, Any]:
    threshold = common_threshold(trials)
    scores = as_scores(trials, threshold)
    errors = count_errors(scores, threshold or 0.0)
    curve = Curve.of(scores) if scores.has_both_classes else None
    return {name: getattr(errors, name) for name in RATES} | {
        "eer": curve and curve.eer,
        "auc": curve and curve.auc,
        "retries": sum(trial.verdict == Verdict.RETRY and trial.read for trial in trials),
        "counts": asdict(errors),
    }


def person(trials: Sequence[Trial]) -> dict[str, Any]:
    """Each fold gives a person another model, so their EER and AUC are means over folds."""
    curves = curves_by_fold(trials)
    return rates(trials) | {
        "eer": spread([curve.eer for curve in curves])["mean"],
        "auc": spread([curve.auc for curve in curves])["mean"],
    }


def by_group(trials: Sequence[Trial]) -> dict[str, dict[str, Any]]:
    def group(members: Sequence[Trial]) -> dict[str, Any]:
        scores = as_scores(members, None)
        return rates(members) | {"subjects": scores.people, "intervals": confidence_intervals(scores, 0.0)}

    return {
        column: {value: group(members) for value, members in groups.items()}
        for column, groups in groupings(trials).items()
    }


def groupings(trials: Sequence[Trial]) -> dict[str, dict[str, list[Trial]]]:
    """The trials by each column that groups them, and then by its value."""

    def split_by(column: str) -> dict[str, list[Trial]]:
        return grouped(trials, lambda trial: trial.groups.get(column, ""))

    columns = {column: split_by(column) for column in group_columns(trials)}
    return {column: groups for column, groups in columns.items() if len(groups) <= MAX_GROUPS}


def group_columns(trials: Sequence[Trial]) -> list[str]:
    return list(dict.fromkeys(column for trial in trials for column in trial.groups))


def retry_reasons(trials: Sequence[Trial]) -> dict[str, dict[str, int]]:
    retries = [trial for trial in trials if trial.verdict == Verdict.RETRY]
    counts = Counter(
        (reason, trial.bona_fide) for trial in retries for reason in trial.reasons or ["unstated"]
    )
    return {
        reason: {"bona_fide": counts[reason, True], "attacks": counts[reason, False]} for reason, _ in counts
    }


def spread(values: Sequence[float | None]) -> dict[str, float | None]:
    """The mean and sample deviation of the values that exist."""
    known = [value for value in values if value is not None]
    return {
        "mean": statistics.mean(known) if known else None,
        "deviation": statistics.stdev(known) if len(known) > 1 else None,
    }
