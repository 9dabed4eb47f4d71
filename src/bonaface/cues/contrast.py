"""The model of simulated recaptures: kernel regression to 1 on what is genuine, and to 0 on pictures of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from bonaface.cues.cue import Cue, Enrolments, Evidence, Group
from bonaface.kernel.gaussian import Expansion, FusedKernel, squared_distances
from bonaface.kernel.solvers import learn_weights, solve_dense
from bonaface.media.frames import spread
from bonaface.observations import Kind, Observation

MAX_SIMULATED_ROWS = 128  # of each kind
MIN_GENUINE_ROWS = 8
# The weight of the origin, which sends a face that is unlike all the samples to 0.
ORIGIN = 0.005
# The ridge grows with the samples, so that a score means the same in a large store as in a small one.
RIDGE_PER_SIMULATION = 0.047
# Enrolments of release 0.1.0 have no borderless simulations, and `neutral` holds for them at these values.
BORDERED_THETA, BORDERED_RIDGE = 4.0, 0.5
NEW_CAMERA = 0.05  # Even its edges are a little astray on a camera that it has not met.


@dataclass(frozen=True, eq=False)
class Model:
    """Three regressions on some views: fitted on all the samples, and then without each of the `enrolments` in turn."""

    views: tuple[str, ...]
    regressions: Expansion
    simulations: int
    enrolments: list[Observation]

    def without(self, enrolments: Sequence[Observation | None], observation: Observation) -> np.ndarray:
        """Shape (n_faces, n_enrolments, 3)."""
        outputs = self.regressions(observation.rows(self.views)).reshape(len(observation), -1, 3)
        return outputs[
            :, [self.enrolments.index(one) + 1 if one in self.enrolments else 0 for one in enrolments]
        ]


class Contrast(Cue):
    """live / familiar, where `familiar` is regressed to 1 on all samples, so that a change of day cancels out.

    Attributes
    ----------
    simulations : how many of each kind a new camera and light gets. By default, `Recipe.simulations` decides.
    theta, ridge : by default, they follow the spread and the number of the samples.
    doubled : the features whose kernels count twice.
    norm : learn the kernel weights under this lp-norm instead.
    """

    kind, admits = "contrast", True
    neutral: float = 0.65
    theta: PositiveFloat | None = None
    ridge: PositiveFloat | None = None
    doubled: tuple[str, ...] = ()
    simulations: Annotated[int, Field(ge=1, le=400)] | None = None
    norm: Annotated[float, Field(ge=1)] | None = None

    def usable(self, enrolments: Enrolments) -> bool:
        enrolled = (one for group in enrolments.groups for one in group.observations)
        return any(name in one.simulated for one in enrolled for name in self.features)

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        fitted = [group.model(self, partial(_fit_group, self, group)) for group in enrolments.groups]
        models = [model for group in fitted for model in group]
        # A picture may have been enrolled by mistake, so a face scores as it would without any one of other people's.
        own = {one.subject for one in enrolments.own.observations} if enrolments.own else set()
        others = [one for model in models for one in model.enrolments if one.subject not in own]
        outputs = [model.without([None, *others], observation) for model in models]
        live, borderless, familiar = np.average(
            outputs, axis=0, weights=[one.simulations for one in models]
        ).T
        familiar = np.maximum(familiar, 0) + ORIGIN
        # A picture that fills the frame is what a new light or camera can be taken for. Edges and hands are not.
        at_best = NEW_CAMERA + (live[0] + np.maximum(borderless[0], 0)) / familiar[0]
        scores = (live / familiar).min(axis=0)
        return Evidence(np.where(observation.close_ups, np.nan, scores), at_best - scores)


def _fit_group(settings: Contrast, group: Group) -> list[Model]:
    """Enrolments with fewer of the views get a model of their own, so that they hold back no others."""
    alike: dict[tuple[str, ...], list[Observation]] = {}
    for one in group.observations:
        if names := tuple(name for name in settings.features if name in one.simulated):
            alike.setdefault(names, []).append(one)
    return [_fit(settings, names, enrolled) for names, enrolled in alike.items()]


def _thinned(mask: np.ndarray, limit: int) -> np.ndarray:
    """The numbers of some of the rows that it picks, spread evenly so that every condition keeps some."""
    return np.flatnonzero(mask)[spread(mask.sum(), limit)]


def _fit(settings: Contrast, names: tuple[str, ...], enrolled: Sequence[Observation]) -> Model:
    simulated = np.vstack([one.simulated_rows(names) for one in enrolled])
    kinds = np.concatenate([one.kinds for one in enrolled])
    variations, bordered, borderless = (_thinned(kinds == kind, MAX_SIMULATED_ROWS) for kind in Kind)
    usable = ~np.concatenate([one.close_ups for one in enrolled])
    real = _thinned(usable, max(MIN_GENUINE_ROWS, len(variations) // 4))
    chosen, places = np.concatenate([variations, bordered, borderless]), range(len(enrolled))
    rows = np.vstack([np.vstack([one.rows(names) for one in enrolled])[real], simulated[chosen]])
    simulated_of = np.repeat(places, [len(one.kinds) for one in enrolled])[chosen]
    owners = np.concatenate([np.repeat(places, [len(one) for one in enrolled])[real], simulated_of])
    live = np.arange(len(rows)) < len(real) + len(variations)

    widths = enrolled[0].widths(names)
    distances = squared_distances(rows, rows, widths)
    theta = settings.theta or (None if len(borderless) else BORDERED_THETA)
    thetas = np.full(len(names), theta) if theta else 1 / np.maximum(distances.mean(axis=(1, 2)), 1e-9)
    weights = np.array([1 + (name in settings.doubled) for name in names], np.float32)
    kernel = FusedKernel(widths, thetas.astype(np.float32), weights / weights.sum())
    grams = np.exp(-kernel.thetas[:, None, None] * distances)
    level = settings.ridge or (RIDGE_PER_SIMULATION * len(variations) if len(borderless) else BORDERED_RIDGE)
    # The two classes count the same, however many samples each has.
    ridge = level * 2 * np.where(live, live.mean(), 1 - live.mean())
    if settings.norm is not None:
        kernel = replace(kernel, weights=learn_weights(grams, 2.0 * live - 1, ridge, settings.norm))
    targets = np.column_stack([live, np.arange(len(rows)) >= len(rows) - len(borderless), np.ones(len(rows))])
    inverse = solve_dense(np.tensordot(kernel.weights, grams, axes=1), np.eye(len(rows)), ridge)
    alpha = inverse @ targets
    # Without one that gave most of the simulations, there would be too few left to judge by.
    minor = [place for place in places if np.mean(simulated_of == place) <= 1 / 2]
    alphas = [alpha, *(_left_out(inverse, alpha, owners == place) for place in minor)]
    return Model(
        names,
        Expansion(kernel, rows, np.hstack(alphas)),
        len(variations),
        [enrolled[place] for place in minor],
    )


def _left_out(inverse: np.ndarray, alpha: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The coefficients that a fit without these rows would give, from the inverse of the whole fit's matrix."""
    return alpha - inverse[:, rows] @ np.linalg.solve(inverse[np.ix_(rows, rows)], alpha[rows])
