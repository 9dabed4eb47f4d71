"""Attacks that a user has taught.

Regressing them to 0 beside the simulated ones would pull genuine frames down nearly as far, since both are real
where most other samples are simulated. So they are a penalty of their own.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from pydantic import PositiveFloat

from bonaface.cues.cue import Cue, Enrolments, Evidence, Group
from bonaface.cues.resemblance import corroborated
from bonaface.kernel.gaussian import inner_products
from bonaface.observations import Kind, Observation

TOLERANCE, MIN_ROOM = 0.03, 0.1
# A face less like a taught attack than this has nothing to do with it, even if nobody is enrolled.
UNRELATED = 0.7


def _real_and_varied(names: tuple[str, ...], group: Group) -> tuple[np.ndarray, np.ndarray]:
    """Their rows, and where those of each observation start."""
    parts = [
        np.vstack([one.rows(names), one.simulated_rows(names)[np.equal(one.kinds, Kind.VARIATION)]])
        for one in group.having(names)
    ]
    return np.vstack(parts), np.cumsum([0, *map(len, parts[:-1])])


class Taught(Cue):
    """Less than 0 by how much nearer a face is, by the views' mean cosine, to a taught attack than to an enrolment."""

    kind = "taught"
    weight: PositiveFloat = 3.0

    def usable(self, enrolments: Enrolments) -> bool:
        return bool(enrolments.taught.having(self.features))

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        names = self.features
        rows = observation.rows(names)

        def nearest(group: Group) -> np.ndarray:
            """A row for each face, and a column for each of its observations."""
            known, starts = group.model(self, partial(_real_and_varied, names, group))
            return np.maximum.reduceat(inner_products(rows, known), starts, axis=1) / len(names)

        everyone, genuine = replace(enrolments, relevant=True), np.full(len(rows), UNRELATED)
        if groups := everyone.groups_having(names):
            near = corroborated(np.hstack([nearest(group) for group in groups]), everyone, names)
            genuine = np.maximum(near.max(axis=1), UNRELATED)
        lead = np.maximum(nearest(enrolments.taught).max(axis=1) - genuine - TOLERANCE, 0)
        # A good picture is near to what is genuine too, which leaves its lesson little room to lead by.
        return Evidence(-lead * (1 - UNRELATED) / np.maximum(1 - genuine, MIN_ROOM))
