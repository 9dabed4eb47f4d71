"""A threshold for a named BPCER, from genuine scores alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from bonaface.errors import InputError

LOWEST_SAFE = 0.4  # Under the contrast model, a lower threshold lets in a good share of plain prints.


@dataclass(frozen=True)
class Calibration:
    """A threshold, with how many captures it rests on and how many more ended in a retry."""

    threshold: float
    bpcer: float
    captures: int
    retries: int


def require_enough(count: int, bpcer: float) -> None:
    if not 0 < bpcer <= 0.5:
        raise InputError(f"the BPCER is a fraction above 0 and at most 0.5, such as 0.02; not {bpcer}")
    needed = math.ceil(round(1 / bpcer, 9)) - 1
    if count < needed:
        raise InputError(
            f"a BPCER of {100 * bpcer:g}% needs {needed} independent genuine captures that can be judged, "
            f"and there are {count}"
        )


def require_safe(threshold: float, media: str) -> None:
    """`media` is the capture that set the threshold."""
    if threshold < LOWEST_SAFE:
        raise InputError(
            f"{media} scores {threshold:.2f}, as attacks do, and a threshold that low would accept them; "
            "leave it out if it is one, and otherwise enrol its condition or allow a higher BPCER"
        )


def conformal_threshold(scores: Sequence[float], bpcer: float) -> float:
    """The highest threshold that a further score of the same kind falls below with probability at most `bpcer`.

    A new score is as likely to take any of the n + 1 ranks, so it is below the k-th lowest k / (n + 1) of the time.
    """
    require_enough(len(scores), bpcer)
    return sorted(scores)[math.floor(round(bpcer * (len(scores) + 1), 9)) - 1]
