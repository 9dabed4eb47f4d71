"""The sparse multiple-kernel Fisher null-space model of one person, as its paper has it."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from bonaface.cues.cue import Cue, Enrolments, Evidence, Group
from bonaface.errors import EnrolmentError
from bonaface.kernel.gaussian import Expansion
from bonaface.media.frames import spread
from bonaface.observations import Observation

MAX_ROWS = 2000
N_NONZERO = 5  # the paper's
# Held-out frames share the enrolment's recording, so their deviation misses how far a new one strays. It is at least
# this share of their mean. docs/evaluation.md says how that was chosen.
MIN_DEVIATION = 0.15


@dataclass(frozen=True, eq=False)
class Model:
    """The fitted function, and the distribution of its scores on held-out frames."""

    expansion: Expansion
    held_out: NormalDist

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        # erfc keeps far-off scores apart, where 1 + erf would round them all to 0.
        below = (self.held_out.mean - self.expansion(rows)) / (self.held_out.stdev * math.sqrt(2))
        return np.array([math.erfc(value) / 2 for value in below])


def genuine_rows(group: Group, names: tuple[str, ...]) -> np.ndarray:
    rows = np.vstack([one.rows(names) for one in group.observations])
    return rows[spread(len(rows), MAX_ROWS)]


def fit(rows: np.ndarray, widths: tuple[int, ...], n_nonzero: int) -> Model:
    from bonaface.kernel import FisherNullSpace  # It is slow to import, and the default does without.

    if len(rows) < OneClass.min_frames:
        raise EnrolmentError(
            f"the one-class model needs {OneClass.min_frames} usable frames, and has {len(rows)}"
        )
    estimator = FisherNullSpace(widths, n_nonzero=n_nonzero or None)
    # The model scores its own frames near 1, and neighbouring frames are near copies: hold out whole segments.
    held_out = np.concatenate(
        [
            estimator.fit(np.delete(rows, segment, axis=0)).score_samples(rows[segment])
            for segment in np.array_split(np.arange(len(rows)), OneClass.min_frames)
        ]
    )
    estimator.fit(rows)
    expansion = replace(estimator.expansion_, support=rows[estimator.support_])
    deviation = max(held_out.std(ddof=1), MIN_DEVIATION * held_out.mean(), 1e-3)
    return Model(expansion, NormalDist(held_out.mean(), deviation))


class OneClass(Cue):
    """Equation 11's probability, or the raw score, moved so that either has its threshold at `contamination`.

    That threshold would refuse this share of held-out frames, were their scores Gaussian. An `n_nonzero` of 0 is the
    dense model.
    """

    kind, admits, min_frames = "one-class", True, 4
    n_nonzero: Annotated[int, Field(ge=0)] = N_NONZERO
    fusion: Literal["raw", "probabilistic"] = "probabilistic"
    contamination: Annotated[float, Field(gt=0, lt=1)] = 0.05

    def usable(self, enrolments: Enrolments) -> bool:
        return bool(self._views(enrolments.own or Group())[0])

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        assert enrolments.own is not None
        names, enrolled = self._views(enrolments.own)
        model = enrolments.own.model(
            self,
            lambda: fit(
                genuine_rows(enrolled, names), enrolled.observations[0].widths(names), self.n_nonzero
            ),
        )
        rows = observation.rows(names)
        if self.fusion == "probabilistic":
            return Evidence(model.probabilities(rows))
        return Evidence(
            model.expansion(rows) - model.held_out.inv_cdf(self.contamination) + self.contamination
        )

    def _views(self, own: Group) -> tuple[tuple[str, ...], Group]:
        """Those that the person's enrolments share, of the ones that have any. An old one may lack some."""
        enrolled = [one for one in own.observations if any(one.has([name]) for name in self.features)]
        shared = (name for name in self.features if enrolled and all(one.has([name]) for one in enrolled))
        return tuple(shared), Group(enrolled)
