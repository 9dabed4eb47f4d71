"""Confidence intervals that resample people, because one person's presentations are not independent.

The method is Gaffke's bound, as in Learned-Miller and Thomas, "A New Confidence Interval for the Mean of a Bounded
Random Variable" (2019). Each draw gives every person a random weight, as the Bayesian bootstrap does, and adds one
person not yet seen, who is always wrong for the upper limit and always right for the lower. With one presentation a
person this is the Clopper-Pearson interval, and more frames of the same people do not narrow it.

The method needs a bound on what one person can contribute, so the unseen one makes as many presentations as the
busiest who was seen. benchmarks/metrics.py measures the coverage, both where that bound holds and where it does not.
"""

import numpy as np
from numpy.typing import NDArray

from bonaface.metrics.curves import Curve, area
from bonaface.metrics.scores import Categories, Floats, Mask, Scores

type Interval = tuple[float, float]

CONFIDENCE = 0.95
DRAWS = 4000
# Beyond this, people are drawn in groups. That bounds the work, and can only widen an interval.
MAX_PEOPLE = 2000
CURVE_POINTS = 256


class Resampling:
    """Seeded draws of people. A rate comes as its lower and upper version in each: shape (2, DRAWS, ...)."""

    def __init__(self, subject: Categories) -> None:
        self.subject = subject.codes
        self.person = subject.codes % MAX_PEOPLE
        self.people = min(len(subject.names), MAX_PEOPLE)
        # Exact quantiles, and a stream of weights for each person, keep chance from moving a limit as people are added.
        self.unseen = -np.log((np.arange(DRAWS)[:, None] + 0.5) / DRAWS)
        self.weights = np.random.default_rng(0).standard_exponential((self.people, DRAWS)).T

    def rate(self, wrong: Mask, among: Mask) -> Floats:
        errors = np.bincount(self.person[wrong & among], minlength=self.people)
        return self.rates(errors[:, None], among)[..., 0]

    def rates(self, errors: NDArray[np.intp], among: Mask) -> Floats:
        """From each person's errors at several thresholds, shape (people, thresholds)."""
        totals = np.bincount(self.person[among], minlength=self.people)
        unseen = self.unseen * np.bincount(self.subject[among]).max()
        drawn = self.weights @ errors.astype(np.float64)
        return np.stack([drawn, drawn + unseen]) / (self.weights @ totals[:, None] + unseen)


def interval(draws: Floats) -> Interval:
    tail = (1 - CONFIDENCE) / 2
    return float(np.quantile(draws[0], tail)), min(float(np.quantile(draws[1], 1 - tail)), 1.0)


def confidence_intervals(scores: Scores, threshold: float) -> dict[str, Interval]:
    """Intervals at a fixed threshold, by the rates' names in `summarise`.

    A rate has none if any of its presentations has no subject.
    """
    return {name: interval(draws) for name, draws in draw_rates(scores, threshold).items()}


def draw_rates(scores: Scores, threshold: float) -> dict[str, Floats]:
    """Each rate in every draw. The same subjects give the same draws, so that systems can be paired."""
    scores = scores.attributable()
    if scores.subject is None:
        return {}
    resampling = Resampling(scores.subject)
    accepted = scores.score >= threshold
    draws = {}
    if scores.bona_fide.any():
        draws["bpcer"] = resampling.rate(~accepted, scores.bona_fide)
    if scores.attack_masks:
        by_type = [resampling.rate(accepted, mask) for mask in scores.attack_masks.values()]
        draws["apcer"] = worst_of(np.array(by_type))
        draws["apcer_pooled"] = resampling.rate(accepted, ~scores.bona_fide)
    if scores.has_both_classes:
        draws["acer"] = (draws["apcer"] + draws["bpcer"]) / 2
        draws["hter"] = (draws["apcer_pooled"] + draws["bpcer"]) / 2
        draws |= curve_draws(scores, resampling)
    return draws


def worst_of(rates: Floats) -> Floats:
    """The draws of the highest of several rates, from shape (rates, 2, DRAWS).

    One of many rates is bound to look high by chance, so the lower version divides its tail among them (Bonferroni).
    """
    lower, upper = rates.max(axis=0)
    ranks = lower.argsort().argsort()
    return np.stack([np.sort(rates[:, 0]).max(axis=0)[ranks // len(rates)], upper])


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
