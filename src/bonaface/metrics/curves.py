"""Errors at every threshold, with attacks pooled: the DET and ROC curves, their area and the EER."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bonaface.errors import InputError
from bonaface.metrics.scores import Floats, Scores


@dataclass(frozen=True, eq=False)
class Curve:
    """Counts at rising thresholds: the lowest score, midway between each two, and just above the highest."""

    thresholds: Floats
    attacks_accepted: NDArray[np.intp]
    bona_fide_refused: NDArray[np.intp]
    attacks: int
    bona_fide: int

    @classmethod
    def of(cls, scores: Scores) -> Self:
        if not scores.has_both_classes:
            raise InputError("this needs scores of both bona fide presentations and attacks")
        ordered = np.sort(scores.score[~np.isnan(scores.score)])
        levels = ordered[np.diff(ordered, prepend=-np.inf) > 0] if len(ordered) else np.zeros(1)
        # Midway between neighbouring floats may round down to the lower, which would then be accepted.
        between = np.maximum(levels[:-1] / 2 + levels[1:] / 2, np.nextafter(levels[:-1], np.inf))
        thresholds = np.concatenate([levels[:1], between, np.nextafter(levels[-1:], np.inf)])
        attacks, bona_fide = scores.sorted_attacks, scores.sorted_bona_fide
        accepted = len(attacks) - np.searchsorted(attacks, thresholds)
        return cls(thresholds, accepted, np.searchsorted(bona_fide, thresholds), len(attacks), len(bona_fide))

    @property
    def apcer(self) -> Floats:
        return self.attacks_accepted / self.attacks

    @property
    def bpcer(self) -> Floats:
        return self.bona_fide_refused / self.bona_fide

    @property
    def auc(self) -> float:
        """The chance that a bona fide presentation outscores an attack, a tie counting half."""
        return float(area(self.apcer, self.bpcer))

    @property
    def eer(self) -> float:
        """The mean of the two error rates where they are closest."""
        index = self._balanced
        return float(self.apcer[index] + self.bpcer[index]) / 2

    @property
    def eer_threshold(self) -> float:
        return float(self.thresholds[self._balanced])

    @property
    def min_hter_threshold(self) -> float:
        cost = self.attacks_accepted * self.bona_fide + self.bona_fide_refused * self.attacks
        return float(self.thresholds[last_minimum(cost)])

    @property
    def _balanced(self) -> int:
        return last_minimum(
            abs(self.attacks_accepted * self.bona_fide - self.bona_fide_refused * self.attacks)
        )


def last_minimum(cost: NDArray[np.intp]) -> int:
    """Costs are whole numbers so that ties are exact. The higher threshold wins them."""
    return len(cost) - 1 - int(np.argmin(cost[::-1]))


def area(apcer: Floats, bpcer: Floats) -> Floats:
    """The area under ROC curves given at rising thresholds along the last axis, closed at both corners."""
    ends = [(0, 0)] * (apcer.ndim - 1) + [(1, 1)]
    accepted = 1 - np.pad(bpcer, ends, constant_values=(0, 1))
    return np.clip(np.trapezoid(accepted, -np.pad(apcer, ends, constant_values=(1, 0))), 0, 1)
