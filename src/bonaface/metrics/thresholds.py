"""Thresholds by criterion, placed where bob.pad places them so that figures can be compared."""

import math
import re

import numpy as np

from bonaface.errors import InputError
from bonaface.metrics.curves import Curve
from bonaface.metrics.scores import Floats, Scores


def choose_threshold(scores: Scores, criterion: str = "eer", far: float = 0.1) -> float:
    """The threshold that meets a criterion on these scores.

    `eer` and `min-hter` pool the attacks. `far` holds the pooled APCER to `far`. `bpcerN` holds every attack
    type's APCER to 1/N, so `bpcer20` is 5%, and `apcerN` holds BPCER to 1/N.
    """
    name = criterion.strip().lower().replace("_", "-")
    if name == "eer":
        return Curve.of(scores).eer_threshold
    if name == "min-hter":
        return Curve.of(scores).min_hter_threshold
    if name == "far":
        return threshold_at_apcer(scores, far, pooled=True)
    if fixed := re.fullmatch(r"(bpcer|apcer)([1-9]\d{0,8})", name):
        place = threshold_at_apcer if fixed[1] == "bpcer" else threshold_at_bpcer
        return place(scores, 1 / int(fixed[2]))
    raise InputError(
        f"unknown criterion {criterion!r}: use eer, min-hter, far, bpcerN or apcerN (as bpcer20)"
    )


def threshold_at_apcer(scores: Scores, apcer: float, pooled: bool = False) -> float:
    """The lowest attack score that holds every type to `apcer`, or just above the highest if none does."""
    if scores.bona_fide.all():
        raise InputError("a threshold for an APCER needs scores of attacks")
    groups = [scores.sorted_attacks] if pooled else scores.sorted_by_type.values()
    threshold = max(admitting_at_most(attacks, apcer) for attacks in groups)
    return threshold if math.isfinite(threshold) else lowest_score(scores)


def threshold_at_bpcer(scores: Scores, bpcer: float) -> float:
    """The highest bona fide score that holds BPCER to `bpcer`, or the lowest if none does."""
    bona_fide = scores.sorted_bona_fide
    if not len(bona_fide):
        raise InputError("a threshold for a BPCER needs scores of bona fide presentations")
    candidates = bona_fide[min(allowance(bpcer, len(bona_fide)), len(bona_fide) - 1) :]
    candidates = candidates[np.isfinite(candidates)]
    return float(candidates[0]) if len(candidates) else lowest_score(scores)


def admitting_at_most(attacks: Floats, rate: float) -> float:
    allowed = allowance(rate, len(attacks))
    if allowed == len(attacks) or np.isneginf(attacks[-1]):
        return float(attacks[0])
    above_refused = np.searchsorted(attacks, attacks[-allowed - 1], side="right")
    return float(
        attacks[above_refused] if above_refused < len(attacks) else np.nextafter(attacks[-1], np.inf)
    )


def allowance(rate: float, total: int) -> int:
    """How many errors a rate allows. The margin keeps 0.29 * 100 from falling short of 29."""
    if not 0 <= rate <= 1:
        raise InputError(f"an error rate is a fraction from 0 to 1, not {rate}")
    return math.floor(rate * total + 1e-9)


def lowest_score(scores: Scores) -> float:
    return float(min(scores.scored().score, default=0.0))
