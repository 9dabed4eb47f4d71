"""What gets through a face matcher and the detector together."""

import math
from typing import Any

import numpy as np

from bonaface.errors import InputError
from bonaface.metrics.rates import Count
from bonaface.metrics.scores import Scores
from bonaface.metrics.thresholds import threshold_at_bpcer


def vulnerability(scores: Scores, threshold: float, match_threshold: float) -> dict[str, Any]:
    """IAPAR, the share of attacks that pass both checks, and RIAPAR, which adds the false rejection rate.

    `frr` is the share of bona fide presentations that either check refuses. No response is a refusal.
    """
    if scores.match_score is None:
        raise InputError("IAPAR needs a match score for each presentation")
    if not math.isfinite(match_threshold):
        raise InputError(f"a match threshold must be a finite number, not {match_threshold}")
    matched = scores.match_score >= match_threshold
    accepted = matched & (scores.score >= threshold)
    iapar, frr = Count.of(accepted, ~scores.bona_fide).rate, Count.of(~accepted, scores.bona_fide).rate
    return {
        "match_threshold": match_threshold,
        "iapar": iapar,
        "iapar_by_type": {name: Count.of(accepted, mask).rate for name, mask in scores.attack_masks.items()},
        "iapar_matcher_alone": Count.of(matched, ~scores.bona_fide).rate,
        "frr": frr,
        "riapar": None if iapar is None or frr is None else iapar + frr,
    }


def threshold_at_fnmr(scores: Scores, fnmr: float) -> float:
    """The match threshold at which the matcher alone refuses that share of bona fide presentations."""
    if scores.match_score is None or np.isnan(scores.match_score[scores.bona_fide]).all():
        raise InputError("there are no bona fide match scores to set a match threshold on: give one")
    return threshold_at_bpcer(Scores.of(scores.match_score, scores.bona_fide).responses(), fnmr)
