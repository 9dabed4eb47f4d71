"""The sparse multiple-kernel Fisher null-space model of one person, with a threshold that needs no attacks."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from bonaface.cues.cue import Cue, Enrolments, Evidence, Group
from bonaface.errors import EnrolmentError, needing_extra
from bonaface.kernel.gaussian import Expansion, squared_distances
from bonaface.media.frames import spread
from bonaface.observations import Observation

MAX_ROWS = 2000
N_NONZERO = 5  # the paper's
# The median and the robust deviation of `Model.relative` on later genuine frames, from benchmarks/paper.py.
MEDIAN, DEVIATION = 0.82, 0.061
# Frames of two lights are further apart than those of one by at least this, in squared distance for the average view.
LIGHT_GAP = 0.13


@dataclass(frozen=True, eq=False)
class Model:
    """The fitted function of one light, and the `level` of its scores that makes them comparable between people."""

    expansion: Expansion
    level: float

    def relative(self, rows: np.ndarray) -> np.ndarray:
        return self.expansion(rows) / self.level

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        # erfc keeps far-off scores apart, where 1 + erf would round them all to 0.
        below = (MEDIAN - self.relative(rows)) / (DEVIATION * math.sqrt(2))
        return np.array([math.erfc(value) / 2 for value in below])


def genuine_rows(group: Group, names: tuple[str, ...]) -> np.ndarray:
    rows = np.vstack([one.rows(names) for one in group.observations])
    return rows[spread(len(rows), MAX_ROWS)]


def lights(rows: np.ndarray, widths: tuple[int, ...]) -> list[np.ndarray]:
    """The rows of each light that has enough for a model, found by halving them while the halves lie far apart.

    One model of two lights would have a wide kernel, and score whatever lies between them as highly as their frames.
    """
    with needing_extra("papers"):
        from scipy.cluster.hierarchy import fcluster, ward

    if len(rows) <= OneClass.min_frames:
        return [rows]
    first, second = np.triu_indices(len(rows), k=1)
    distances = squared_distances(rows, rows, [rows.shape[1]])[0, first, second] / len(widths)
    half = fcluster(ward(np.sqrt(distances)), 2, "maxclust")
    across = half[first] != half[second]
    parts = [part for part in (rows[half == 1], rows[half == 2]) if len(part) >= OneClass.min_frames]
    if not (parts and across.any()) or distances[across].mean() - distances[~across].mean() < LIGHT_GAP:
        return [rows]
    return [light for part in parts for light in lights(part, widths)]


def fit(rows: np.ndarray, widths: tuple[int, ...], n_nonzero: int, theta: float | None = None) -> Model:
    from bonaface.kernel import FisherNullSpace  # It is slow to import, and the default does without.

    if len(rows) < OneClass.min_frames:
        raise EnrolmentError(
            f"the one-class model needs {OneClass.min_frames} usable frames, and has {len(rows)}"
        )
    estimator = FisherNullSpace(widths, theta=theta, n_nonzero=n_nonzero or None)
    # The model scores its own frames near 1, and neighbouring frames are near copies: hold out whole segments.
    held_out: list[float] = []
    for segment in np.array_split(np.arange(len(rows)), OneClass.min_frames):
        others = estimator.fit(np.delete(rows, segment, axis=0)).expansion_
        # The l1 penalty shrinks each fit's coefficients by a different amount.
        held_out.extend(others(rows[segment]) / others.alpha.sum())
    estimator.fit(rows)
    expansion = replace(estimator.expansion_, support=rows[estimator.support_])
    # Half of a held-out frame's distance is the scatter of the frames that are kept. The other half is its own, which
    # says little of a new recording's. Halving a distance takes the square root of the kernel.
    return Model(expansion, expansion.alpha.sum() * math.sqrt(np.mean(held_out)))


class OneClass(Cue):
    """Equation 11's probability, or the raw score, moved so that either has its threshold at `contamination`.

    That threshold would refuse this share of genuine frames, were their scores Gaussian. A frame has the best of its
    scores by the models of the person's lights. An `n_nonzero` of 0 is the dense model. A `theta` replaces the
    paper's in every view, and then needs a threshold of its own.
    """

    kind, admits, min_frames = "one-class", True, 4
    n_nonzero: Annotated[int, Field(ge=0)] = N_NONZERO
    theta: PositiveFloat | None = None
    fusion: Literal["raw", "probabilistic"] = "probabilistic"
    contamination: Annotated[float, Field(gt=0, lt=1)] = 0.05

    def usable(self, enrolments: Enrolments) -> bool:
        return bool(self._views(enrolments.own or Group())[0])

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        assert enrolments.own is not None
        names, enrolled = self._views(enrolments.own)
        models = enrolments.own.model(self, lambda: self._fit(enrolled, names))
        rows = observation.rows(names)
        if self.fusion == "probabilistic":
            return Evidence(np.max([model.probabilities(rows) for model in models], axis=0))
        best = np.max([model.relative(rows) for model in models], axis=0)
        return Evidence(best - NormalDist(MEDIAN, DEVIATION).inv_cdf(self.contamination) + self.contamination)

    def _fit(self, enrolled: Group, names: tuple[str, ...]) -> list[Model]:
        widths = enrolled.observations[0].widths(names)
        return [
            fit(rows, widths, self.n_nonzero, self.theta)
            for rows in lights(genuine_rows(enrolled, names), widths)
        ]

    def _views(self, own: Group) -> tuple[tuple[str, ...], Group]:
        """Those that the person's enrolments share, of the ones that have any. An old one may lack some."""
        enrolled = [one for one in own.observations if any(one.has([name]) for name in self.features)]
        shared = (name for name in self.features if enrolled and all(one.has([name]) for one in enrolled))
        return tuple(shared), Group(enrolled)
