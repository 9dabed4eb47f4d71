"""Errors at one threshold. Counts are kept and rates derived from them; a rate of nothing is None."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bonaface.metrics.scores import Mask, Scores


@dataclass(frozen=True)
class Count:
    """So many errors in so many presentations."""

    errors: int
    total: int

    @classmethod
    def of(cls, wrong: Mask, among: Mask) -> Self:
        return cls(int(np.count_nonzero(wrong & among)), int(np.count_nonzero(among)))

    @property
    def rate(self) -> float | None:
        return self.errors / self.total if self.total else None


@dataclass(frozen=True)
class Errors:
    """Bona fide presentations refused, and attacks accepted, pooled and by type."""

    bona_fide: Count
    attacks: Count
    by_type: dict[str, Count]

    @property
    def bpcer(self) -> float | None:
        return self.bona_fide.rate

    @property
    def apcer_by_type(self) -> dict[str, float]:
        return {name: count.errors / count.total for name, count in self.by_type.items()}

    @property
    def apcer(self) -> float | None:
        """The APCER of the worst attack type, as ISO/IEC 30107-3 asks."""
        return max(self.apcer_by_type.values(), default=None)

    @property
    def apcer_pooled(self) -> float | None:
        """The share of all attacks accepted, whatever their type."""
        return self.attacks.rate

    @property
    def acer(self) -> float | None:
        """The mean of BPCER and the worst type's APCER."""
        return midway(self.apcer, self.bpcer)

    @property
    def hter(self) -> float | None:
        """The mean of BPCER and the pooled APCER."""
        return midway(self.apcer_pooled, self.bpcer)


def midway(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else (first + second) / 2


def count_errors(scores: Scores, threshold: float) -> Errors:
    """The errors made by accepting every score that is at least the threshold."""
    accepted = scores.score >= threshold
    return Errors(
        Count.of(~accepted, scores.bona_fide),
        Count.of(accepted, ~scores.bona_fide),
        {name: Count.of(accepted, mask) for name, mask in scores.attack_masks.items()},
    )
