"""Labelled scores, the input of every metric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bonaface.errors import InputError

type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]

UNNAMED_ATTACK = "attack"
MAX_ATTACK_TYPES = 500


@dataclass(frozen=True, eq=False)
class Categories:
    """A column of text as indices into its sorted distinct values, which makes counting cheap."""

    codes: NDArray[np.intp]
    names: tuple[str, ...]

    @classmethod
    def of(cls, values: Sequence[str]) -> Self:
        code = {name: index for index, name in enumerate(sorted(set(values)))}
        return cls(np.fromiter(map(code.__getitem__, values), np.intp, len(values)), tuple(map(str, code)))

    def values(self) -> list[str]:
        return [self.names[code] for code in self.codes.tolist()]

    def select(self, keep: Mask) -> Self:
        return replace(self, codes=self.codes[keep])


@dataclass(frozen=True, eq=False)
class Scores:
    """A score and a label for each presentation. Build one with `Scores.of`.

    A score of NaN is refused at every threshold. `retry` marks the non-responses, on which the detector made no
    decision. Some have a score, which a lower threshold would accept. `responses()` leaves them all out.
    """

    score: Floats
    bona_fide: Mask
    retry: Mask
    attack_type: Categories
    subject: Categories | None = None
    match_score: Floats | None = None

    @classmethod
    def of(
        cls,
        score: ArrayLike,
        bona_fide: ArrayLike,
        attack_type: Sequence[str] | None = None,
        subject: Sequence[str] | None = None,
        match_score: ArrayLike | None = None,
        retry: ArrayLike | None = None,
    ) -> Self:
        """From sequences of one length. `bona_fide` holds booleans, and a score of None is NaN.

        By default the retries are the presentations without a score.
        """
        values, labels = np.asarray(score, np.float64), np.asarray(bona_fide)
        matches = None if match_score is None else np.asarray(match_score, np.float64)
        if labels.size and labels.dtype != bool:
            raise InputError("bona_fide must hold True or False for each score")
        retries = np.isnan(values) if retry is None else np.asarray(retry, bool)
        columns = (labels, attack_type, subject, matches, retries)
        if values.ndim != 1 or any(column is not None and len(column) != len(values) for column in columns):
            raise InputError("scores and their labels must be flat sequences of one length")
        if np.isinf(values).any():
            raise InputError("scores must be finite, or NaN for no response")
        types = Categories.of([""] * len(values) if attack_type is None else attack_type)
        people = Categories.of(subject) if subject is not None and any(subject) else None
        return cls(values, labels.astype(bool), retries, types, people, matches)

    def select(self, keep: Mask) -> Self:
        """The presentations where `keep` is true."""
        return type(self)(
            self.score[keep],
            self.bona_fide[keep],
            self.retry[keep],
            self.attack_type.select(keep),
            self.subject and self.subject.select(keep),
            None if self.match_score is None else self.match_score[keep],
        )

    def responses(self) -> Self:
        """The presentations that are not retries."""
        return self.select(~self.retry)

    def scored(self) -> Self:
        """The presentations that have a score."""
        return self.select(~np.isnan(self.score))

    def anonymous(self) -> Mask:
        """Where the subject is blank."""
        if self.subject is None:
            return np.ones_like(self.bona_fide)
        return np.array([not name for name in self.subject.names], bool)[self.subject.codes]

    def attributable(self) -> Self:
        """The classes in which every presentation has a subject, and whose people can therefore be resampled."""
        spoiled = np.unique(self.bona_fide[self.anonymous()])
        return self.select(~np.isin(self.bona_fide, spoiled)) if len(spoiled) else self

    @property
    def people(self) -> int:
        """How many subjects are named."""
        return (
            int(np.count_nonzero(np.bincount(self.subject.codes[~self.anonymous()]))) if self.subject else 0
        )

    @property
    def has_both_classes(self) -> bool:
        return bool(self.bona_fide.any() and not self.bona_fide.all())

    @cached_property
    def attack_masks(self) -> dict[str, Mask]:
        """Where each attack type is. Attacks of no stated type form the type `attack`."""
        masks: dict[str, Mask] = {}
        present = np.flatnonzero(np.bincount(self.attack_type.codes[~self.bona_fide]))
        if len(present) > MAX_ATTACK_TYPES:
            raise InputError(
                f"there are more than {MAX_ATTACK_TYPES} attack types: is that the right column?"
            )
        for code in present:
            name = self.attack_type.names[code] or UNNAMED_ATTACK
            masks[name] = masks.get(name, False) | ((self.attack_type.codes == code) & ~self.bona_fide)
        return masks

    @cached_property
    def sorted_bona_fide(self) -> Floats:
        return ascending(self.score[self.bona_fide])

    @cached_property
    def sorted_attacks(self) -> Floats:
        return ascending(self.score[~self.bona_fide])

    @cached_property
    def sorted_by_type(self) -> dict[str, Floats]:
        return {name: ascending(self.score[mask]) for name, mask in self.attack_masks.items()}


def ascending(values: Floats) -> Floats:
    """Sorted, with NaN at minus infinity, below every threshold."""
    return np.sort(np.where(np.isnan(values), -np.inf, values))
