"""Confidence intervals that resample people, because one person's presentations are not independent.

Each draw gives every person a random weight (the Bayesian bootstrap). On its own that would give an interval
of no width when nobody erred, so the draws include one person not yet seen, who is always wrong for the upper
limit and always right for the lower (Gaffke's bound). With one presentation a person this is the
Clopper-Pearson interval, and more frames of the same people do not narrow it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bonaface.errors import InputError
from bonaface.metrics.curves import Curve, area
from bonaface.metrics.scores import Categories, Floats, Mask, Scores

Interval = tuple[float, float]

DRAWS = 4000
# Beyond this, people are drawn in groups. That bounds the work, and can only widen an interval.
MAX_PEOPLE = 2000
CURVE_POINTS = 256


class Resampling:
    """Seeded draws of people. A rate comes as its lower and upper version in each: shape (2, DRAWS, ...)."""

    def __init__(self, subject: Categories, level: float) -> None:
        if not 0 < level < 1:
            raise InputError(f"a confidence level is a fraction between 0 and 1, not {level}")
        self.level = level
        self.person = subject.codes % MAX_PEOPLE
        self.people = min(len(subject.names), MAX_PEOPLE)
        random = np.random.default_rng(0)
        self.unseen = random.standard_exponential((DRAWS, 1))
        self.weights = random.standard_exponential((DRAWS, self.people))

    def rate(self, wrong: Mask, among: Mask) -> Floats:
        errors = np.bincount(self.person[wrong & among], minlength=self.people)
        return self.rates(errors[:, None], among)[..., 0]

    def rates(self, errors: NDArray[np.intp], among: Mask) -> Floats:
        """From each person's errors at several thresholds, shape (people, thresholds)."""
        totals = np.bincount(self.person[among], minlength=self.people)
        unseen = self.unseen * totals[totals > 0].mean()
        drawn = self.weights @ errors.astype(np.float64)
        return np.stack([drawn, drawn + unseen]) / (self.weights @ totals[:, None] + unseen)

    def interval(self, draws: Floats) -> Interval:
        tail = (1 - self.level) / 2
        return float(np.quantile(draws[0], tail)), min(float(np.quantile(draws[1], 1 - tail)), 1.0)


def rate_interval(wrong: ArrayLike, subject: Sequence[str], level: float = 0.95) -> Interval:
    """The interval of any one error rate, from whether each presentation was an error and whose it was."""
    errors = np.asarray(wrong, bool)
    if not len(errors):
        return 0.0, 1.0
    resampling = Resampling(Categories.of(subject), level)
    return resampling.interval(resampling.rate(errors, np.ones_like(errors)))


def confidence_intervals(scores: Scores, threshold: float, level: float = 0.95) -> dict[str, Interval]:
    """Intervals for the rates that these scores have, by their names in `summarise`, at a fixed threshold."""
    if scores.subject is None:
        raise InputError("confidence intervals need the subject of each score")
    resampling = Resampling(scores.subject, level)
    accepted = scores.score >= threshold
    draws = {}
    if scores.bona_fide.any():
        draws["bpcer"] = resampling.rate(~accepted, scores.bona_fide)
    if scores.attack_masks:
        by_type = [resampling.rate(accepted, mask) for mask in scores.attack_masks.values()]
        draws["apcer"] = np.max(by_type, axis=0)
        draws["apcer_pooled"] = resampling.rate(accepted, ~scores.bona_fide)
    if scores.has_both_classes:
        draws["acer"] = (draws["apcer"] + draws["bpcer"]) / 2
        draws["hter"] = (draws["apcer_pooled"] + draws["bpcer"]) / 2
        draws |= curve_draws(scores, resampling)
    return {name: resampling.interval(values) for name, values in draws.items()}


def curve_draws(scores: Scores, resampling: Resampling) -> dict[str, Floats]:
    """The EER and AUC of each draw, from its curve at a grid of thresholds."""
    curve = Curve.of(scores)
    # Evenly spaced along the curve, so that a small class gets as many points as a large one.
    travelled = curve.bpcer - curve.apcer
    steps = np.searchsorted(travelled, np.linspace(-1, 1, 2 * CURVE_POINTS))
    grid = curve.thresholds[np.unique(np.clip([steps - 1, steps], 0, len(travelled) - 1))]
    bins = np.where(np.isnan(scores.score), 0, np.searchsorted(grid, scores.score, side="right"))

    def at_or_below(among: Mask) -> NDArray[np.intp]:
        shape = resampling.people, len(grid) + 1
        cells = resampling.person[among] * shape[1] + bins[among]
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).cumsum(axis=1)

    attacks = at_or_below(~scores.bona_fide)
    apcer = resampling.rates(attacks[:, -1:] - attacks[:, :-1], ~scores.bona_fide)
    bpcer = resampling.rates(at_or_below(scores.bona_fide)[:, :-1], scores.bona_fide)
    # The two rates cross between grid points, so each limit takes the side that is safe for it.
    eer = [np.minimum(apcer[0], bpcer[0]).max(axis=1), np.maximum(apcer[1], bpcer[1]).min(axis=1)]
    return {"eer": np.stack(eer), "auc": area(apcer, bpcer)[::-1]}
