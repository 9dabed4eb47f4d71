"""How much a face resembles each enrolment, by that enrolment's own Fisher null-space model.

One model of all enrolments would find any face more familiar as a store grew. The best of their own does not.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from pydantic import PositiveFloat

from bonaface.cues.cue import Enrolments, Group
from bonaface.kernel.gaussian import FusedKernel, squared_norms
from bonaface.kernel.solvers import solve_dense
from bonaface.observations import Observation

RIDGE = 0.1

type Kernels = tuple[tuple[str, PositiveFloat], ...]
"""Features, each with the theta of its Gaussian kernel."""


class _Models:
    """The models of some enrolments, stacked so that one product scores them all."""

    def __init__(self, enrolled: Sequence[Observation], kernels: Kernels) -> None:
        self.names, thetas = zip(*kernels, strict=True)
        weights = np.full(len(thetas), 1 / len(thetas), np.float32)
        self.kernel = FusedKernel(enrolled[0].widths(self.names), np.array(thetas, np.float32), weights)
        parts = [one.rows(self.names) for one in enrolled]
        self.alpha = np.concatenate([solve_dense(self.kernel(x, x), np.ones(len(x)), RIDGE) for x in parts])
        self.support = np.vstack(parts)
        self.norms = squared_norms(self.support, self.kernel.widths)
        self.starts = np.cumsum([0, *map(len, parts[:-1])])

    def __call__(self, observation: Observation) -> np.ndarray:
        kernels = self.kernel.per_view(observation.rows(self.names), self.support, self.norms)
        return np.add.reduceat(kernels.mean(axis=0) * self.alpha, self.starts, axis=1)


def resemblance(
    groups: Sequence[Group], kernels: Kernels, needs: Sequence[str], seen: Observation
) -> np.ndarray:
    """From about 0 to about 1. A row for each face, and a column for each enrolment that has the features."""
    models = [group.model((kernels, *needs), partial(_fit, group, kernels, needs)) for group in groups]
    return np.hstack([model(seen) for model in models])


def corroborated(near: np.ndarray, enrolments: Enrolments, needs: Sequence[str]) -> np.ndarray:
    """Those resemblances, less the ones to the other person whom each face resembles most.

    A picture may have been enrolled by mistake. So what speaks for a face must come from the claimed person, or from
    two others. Where only one person is enrolled there is nobody else to ask, and they are believed.
    """
    subjects = np.array(
        [one.subject for group in enrolments.groups_having(needs) for one in group.having(needs)]
    )
    if (subjects == subjects[0]).all():
        return near
    others = subjects != subjects[0] if enrolments.own else np.ones(len(subjects), bool)
    nearest = subjects[np.where(others, near, -np.inf).argmax(axis=1)]
    return np.where(subjects == nearest[:, None], 0, near)


def _fit(group: Group, kernels: Kernels, needs: Sequence[str]) -> _Models:
    return _Models(group.having(needs), kernels)
