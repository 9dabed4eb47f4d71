"""Every figure for one set of scores, as it appears in JSON."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from bonaface.errors import InputError
from bonaface.metrics.curves import Curve
from bonaface.metrics.intervals import CONFIDENCE, confidence_intervals
from bonaface.metrics.rates import Count, count_errors
from bonaface.metrics.scores import Scores
from bonaface.metrics.thresholds import allowance, threshold_at_apcer, threshold_at_bpcer

OPERATING_POINTS = (0.1, 0.05, 0.01)
# A detector that guesses has an AUC near 0.5, so one well below that knows something.
INVERTED_AUC = 0.4


def summarise(
    scores: Scores,
    threshold: float,
    threshold_source: str,
    *,
    exclude_non_responses: bool = False,
    intervals: bool = True,
    unread: Sequence[bool] = (),
    foreign: bool = True,
) -> dict[str, Any]:
    """Rates as fractions, or None where there is nothing to count.

    `threshold_source` says in words where the threshold came from. A non-response is a refusal unless
    excluded. `unread` is true for each bona fide presentation, and false for each attack, that is not among
    the scores because it was never read. `foreign` scores are another program's, and may run the wrong way.
    """
    if not math.isfinite(threshold):
        raise InputError(f"a threshold must be a finite number, not {threshold}")
    silent = scores.retry if exclude_non_responses else scores.retry & ~(scores.score >= threshold)
    silent_bona_fide, silent_attacks = Count.of(silent, scores.bona_fide), Count.of(silent, ~scores.bona_fide)
    counted = scores.responses() if exclude_non_responses else scores
    errors = count_errors(counted, threshold)
    limits = confidence_intervals(counted, threshold) if intervals else {}
    summary = {
        "threshold": float(threshold),
        "threshold_source": threshold_source,
        "apcer": errors.apcer,
        "apcer_pooled": errors.apcer_pooled,
        "apcer_by_type": errors.apcer_by_type,
        "bpcer": errors.bpcer,
        "acer": errors.acer,
        "hter": errors.hter,
        **threshold_free(counted),
        "non_responses": "excluded" if exclude_non_responses else "refused",
        "apnrr": silent_attacks.rate,
        "bpnrr": silent_bona_fide.rate,
        "counts": asdict(errors)
        | {
            "bona_fide_non_responses": asdict(silent_bona_fide),
            "attack_non_responses": asdict(silent_attacks),
        },
        "unread": {"bona_fide": sum(unread), "attacks": len(unread) - sum(unread)},
        "subjects": counted.people or None,
        "confidence": CONFIDENCE if limits else None,
        "intervals": limits or None,
    }
    return summary | {"warnings": list(warnings(summary, counted, foreign))}


def warnings(summary: dict[str, Any], scores: Scores, foreign: bool) -> Iterator[str]:
    """What a reader must know before trusting the rates."""
    if any(summary["unread"].values()):
        yield (
            "{bona_fide:,} bona fide and {attacks:,} attack trials were never read, and count in no rate. "
            "Their files are unreadable, or their subjects are not enrolled."
        ).format(**summary["unread"])
    if scores.subject and (anonymous := np.count_nonzero(scores.anonymous())):
        yield f"The subject is blank in {anonymous:,} of the trials, so the rates that count them have no interval."
    # Missing scores lower the AUC too, so it is taken again without them.
    suspect = summary["auc"] is not None and summary["auc"] < 0.5 and scores.scored().has_both_classes
    if suspect and (auc := Curve.of(scores.scored()).auc) < INVERTED_AUC:
        yield f"Attacks score higher than bona fide presentations (AUC {auc:.0%}). " + (
            "The scores may be inverted. They must rise with liveness, so negate them, or check the labels."
            if foreign
            else "Unless the labels are swapped, this detector does worse than guessing on these data."
        )


def threshold_free(scores: Scores) -> dict[str, Any]:
    """Figures that place their own threshold on the scores that they describe."""
    if not scores.has_both_classes:
        return dict.fromkeys(["eer", "eer_threshold", "auc"]) | {"bpcer_at_apcer": {}, "apcer_at_bpcer": {}}

    def apcer_at(bpcer: float) -> float | None:
        errors = count_errors(scores, threshold_at_bpcer(scores, bpcer))
        within_reach = errors.bona_fide.errors <= allowance(bpcer, errors.bona_fide.total)
        return errors.apcer if within_reach else None

    curve = Curve.of(scores)
    return {
        "eer": curve.eer,
        "eer_threshold": curve.eer_threshold,
        "auc": curve.auc,
        "bpcer_at_apcer": {
            str(rate): count_errors(scores, threshold_at_apcer(scores, rate)).bpcer
            for rate in OPERATING_POINTS
        },
        "apcer_at_bpcer": {str(rate): apcer_at(rate) for rate in OPERATING_POINTS},
    }
