"""The sparse multiple-kernel Fisher null-space model of one person, as its paper has it."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bonaface.errors import EnrolmentError
from bonaface.kernel.gaussian import Expansion
from bonaface.media.frames import spread
from bonaface.recipes.cues import OneClass
from bonaface.visible.cues.cue import Cue, Evidence, Group
from bonaface.visible.observation import Observation

if TYPE_CHECKING:
    from statistics import NormalDist

MAX_ROWS = 2000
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
    from statistics import NormalDist

    from bonaface.kernel import FisherNullSpace  # These are slow to import, and the default does without.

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


def _fit_group(settings: OneClass, names: tuple[str, ...], group: Group) -> Model:
    return fit(genuine_rows(group, names), group.observations[0].widths(names), settings.n_nonzero)


class OneClassCue(Cue):
    """Equation 11's probability, or the raw score, moved so that either has its threshold at `contamination`."""

    settings: OneClass

    @property
    def usable(self) -> bool:
        return self.enrolments.own is not None

    def score(self, observation: Observation) -> Evidence:
        settings, own = self.settings, self.enrolments.own
        assert own is not None
        # An enrolment of release 0.1.0 lacks the views that its preset has gained since.
        names = tuple(name for name in settings.features if all(one.has([name]) for one in own.observations))
        model, rows = own.model(settings, partial(_fit_group, settings, names, own)), observation.rows(names)
        if settings.fusion == "probabilistic":
            return Evidence(model.probabilities(rows))
        return Evidence(
            model.expansion(rows) - model.held_out.inv_cdf(settings.contamination) + settings.contamination
        )
