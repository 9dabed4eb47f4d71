"""Confidence intervals that resample people, because one person's presentations are not independent.

Each draw gives every person a random weight (the Bayesian bootstrap). On its own that would give an interval
of no width when nobody erred, so the draws include one person not yet seen, who is always wrong for the upper
limit and always right for the lower (Gaffke's bound). With one presentation a person this is the
Clopper-Pearson interval, and more frames of the same people do not narrow it.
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
# With fewer, a group of one in twenty is missing from more samples than the upper limit may fail in.
FEW_PEOPLE = 72
# At the upper limit the unseen person's weight is 3.7, which makes this share a third of the whole.
STAND_IN_SHARE = 1 / 7


class Resampling:
    """Seeded draws of people. A rate comes as its lower and upper version in each: shape (2, DRAWS, ...)."""

    def __init__(self, subject: Categories, paired: bool) -> None:
        self.subject, self.paired = subject.codes, paired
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
        unseen = self.unseen * unseen_attempts(np.bincount(self.subject[among]), self.paired)
        drawn = self.weights @ errors.astype(np.float64)
        return np.stack([drawn, drawn + unseen]) / (self.weights @ totals[:, None] + unseen)


def unseen_attempts(attempts: NDArray[np.intp], paired: bool) -> float:
    """How many presentations the person not yet seen makes, from how many each of the others made.

    As many as the busiest, at least. But those who fail try most: if one person in twenty makes ten times the
    attempts, they make a third of them all, and a small sample often has none of them. The unseen person then
    stands in for them, unless nobody tried twice.

    Under so wide a margin hardly any difference could be shown, so for a difference, counts that are equal to
    within a tenth are taken to be fixed by a protocol.
    """
    attempts = attempts[attempts > 0]
    busiest = float(attempts.max())
    fixed = busiest <= (1.1 * np.median(attempts) if paired else 1)
    return busiest if fixed or len(attempts) >= FEW_PEOPLE else max(busiest, STAND_IN_SHARE * attempts.sum())


def interval(draws: Floats) -> Interval:
    tail = (1 - CONFIDENCE) / 2
    return float(np.quantile(draws[0], tail)), min(float(np.quantile(draws[1], 1 - tail)), 1.0)


def confidence_intervals(scores: Scores, threshold: float) -> dict[str, Interval]:
    """Intervals at a fixed threshold, by the rates' names in `summarise`.

    A rate has none if any of its presentations has no subject.
    """
    return {name: interval(draws) for name, draws in draw_rates(scores, threshold).items()}


def draw_rates(scores: Scores, threshold: float, *, paired: bool = False) -> dict[str, Floats]:
    """Each rate in every draw. The same subjects give the same draws, so that systems can be `paired`."""
    scores = scores.attributable()
    if scores.subject is None:
        return {}
    resampling = Resampling(scores.subject, paired)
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
    return draws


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
