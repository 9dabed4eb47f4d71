"""Whether two systems differ, from their scores on the same presentations in the same order."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bonaface.metrics.intervals import Interval, draw_rates, interval
from bonaface.metrics.scores import Floats, Scores


@dataclass(frozen=True, eq=False)
class Judgements:
    """A system's scores at its threshold."""

    scores: Scores
    threshold: float

    @cached_property
    def draws(self) -> dict[str, Floats]:
        return draw_rates(self.scores, self.threshold)

    @cached_property
    def error_by_person(self) -> Floats:
        """The sum of each person's BPCER and pooled APCER. Presentations with no subject are left out."""
        scores = self.scores.select(~self.scores.anonymous())
        if scores.subject is None:
            return np.zeros(0)
        cells, size = 2 * scores.subject.codes + scores.bona_fide, 2 * len(scores.subject.names)
        wrong = (scores.score >= self.threshold) != scores.bona_fide
        rates = np.bincount(cells, wrong, size) / np.maximum(np.bincount(cells, minlength=size), 1)
        return rates.reshape(-1, 2).sum(axis=1)


@dataclass(frozen=True)
class SignTest:
    """For how many people each system erred less, and the two-sided chance of so uneven a split between equals."""

    first_better: int
    second_better: int
    p_value: float


def paired_intervals(first: Judgements, second: Judgements) -> dict[str, Interval]:
    """Intervals for each rate of the first less that of the second.

    Both get the same draws of people, so whatever makes a person hard for both cancels. The person not yet seen
    is right for one and wrong for the other.
    """
    return {name: interval(draws - second.draws[name][::-1]) for name, draws in first.draws.items()}


def sign_test(first: Judgements, second: Judgements) -> SignTest:
    """Exact however unequal people's counts are. It needs fewer people than an interval, but gives no size."""
    difference = (first.error_by_person - second.error_by_person).round(12)
    better, worse = int(np.count_nonzero(difference < 0)), int(np.count_nonzero(difference > 0))
    people = better + worse
    whole = math.lgamma(people + 1) - people * math.log(2)
    tail = sum(
        math.exp(whole - math.lgamma(count + 1) - math.lgamma(people - count + 1))
        for count in range(min(better, worse) + 1)
    )
    return SignTest(better, worse, min(2 * tail, 1.0))
