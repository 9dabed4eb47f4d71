"""Attacks that a user has taught.

Regressing them to 0 beside the simulated ones would pull genuine frames down nearly as far, since both are real
where most other samples are simulated. So they are a penalty of their own.
"""

from functools import partial

import numpy as np

from bonaface.kernel.gaussian import inner_products
from bonaface.recipes.cues import Taught
from bonaface.visible.cues.cue import Cue, Evidence, Group
from bonaface.visible.observation import Kind, Observation

TOLERANCE = 0.03
UNRELATED = (
    0.7  # A face less like a taught attack than this has nothing to do with it, even if nobody is enrolled.
)


def _real_and_varied(names: tuple[str, ...], group: Group) -> np.ndarray:
    enrolled = group.having(names)
    varied = [one.simulated_rows(names)[np.equal(one.kinds, Kind.VARIATION)] for one in enrolled]
    return np.vstack([one.rows(names) for one in enrolled] + varied)


class TaughtCue(Cue):
    """Less than 0 by how much nearer a face is, by the views' mean cosine, to a taught attack than to an enrolment."""

    settings: Taught

    @property
    def usable(self) -> bool:
        return bool(self.enrolments.taught.observations)

    def score(self, observation: Observation) -> Evidence:
        names = self.settings.features
        rows = observation.rows(names)

        def nearest(group: Group) -> np.ndarray:
            if not group.having(names):
                return np.zeros(len(rows))
            known = group.model(self.settings, partial(_real_and_varied, names, group))
            return inner_products(rows, known).max(axis=1) / len(names)

        genuine = np.max([nearest(group) for group in self.enrolments.groups], axis=0)
        lead = nearest(self.enrolments.taught) - np.maximum(genuine, UNRELATED)
        return Evidence(-np.maximum(lead - TOLERANCE, 0))
