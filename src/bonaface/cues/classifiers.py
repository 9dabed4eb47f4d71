"""Classifiers that were trained on attacks. They rank well on any camera, but their level belongs to the camera."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from bonaface.cues.cue import Cue, Enrolments, Evidence, Group
from bonaface.cues.resemblance import Kernels, resemblance
from bonaface.observations import Observation

# A capture that resembles an enrolment so much is taken to be from its camera, and from its camera and light.
SAME_CAMERA, SAME_LIGHT = 0.22, 0.35
SAME_CAMERA_CROPPED = 0.45  # It takes more if its frames have another size.
# On a camera with a level this high, most attacks would clear the bar of 0 that a stranger gets.
HIGH_LEVEL = 8.0
# How far a new light lowers genuine log-odds, and how far a monochrome camera or a close-up does.
NEW_LIGHT, UNUSUAL_VIEW = 3.0, 11.0


class Classifiers(Cue):
    """The mean log-odds of pretrained classifiers, above a bar that follows their level on the camera.

    Where the nearest enrolments have a mean of m, the bar is `slope` * m - `offset`. With none, it is 0.
    `conditions` measure which enrolments are near.
    """

    kind, admits = "classifiers", True
    conditions: Annotated[Kernels, Field(min_length=1)]
    slope: Annotated[float, Field(ge=0, le=1)] = 0.7
    offset: float = 1.2
    close_ups: bool = True

    @property
    def needs(self) -> tuple[str, ...]:
        return *self.features, *dict(self.conditions)

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        log_odds = observation.rows(self.features).mean(axis=1)
        close_ups = np.array(observation.close_ups)
        allowance = np.where(close_ups | observation.monochrome, UNUSUAL_VIEW, NEW_LIGHT)
        if not (groups := enrolments.groups_having(self.needs)):
            # Enrolments from before the classifiers were here show no level, and in monochrome it can be any.
            leave_to_others = observation.monochrome and any(
                group.observations for group in enrolments.groups
            )
            return Evidence(np.where(leave_to_others & ~close_ups, np.nan, log_odds), allowance)
        near = np.maximum(resemblance(groups, self.conditions, self.needs, observation), 1e-6)
        bar = self.slope * (near**4 @ self._levels(groups) / (near**4).sum(axis=1)) - self.offset
        # A low level excuses low log-odds only in the conditions that showed it.
        known = np.minimum(near.max(axis=1) / SAME_LIGHT, 1) ** 2
        bar = np.where(bar < 0, bar * known, bar)
        return Evidence(log_odds - bar, np.maximum(bar, 0) + np.where(known == 1, NEW_LIGHT, allowance))

    def covers(self, observation: Observation, enrolments: Enrolments) -> bool:
        if not (groups := enrolments.groups_having(self.needs)):
            return observation.monochrome
        # A picture that fills the frame looks like another camera, so a high level is kept for all frames of its size.
        same_size = np.array(
            [one.camera == observation.camera for group in groups for one in group.having(self.needs)]
        )
        if same_size.any() and np.median(self._levels(groups)[same_size]) >= HIGH_LEVEL:
            return True
        near = resemblance(groups, self.conditions, self.needs, observation)
        return bool((near >= np.where(same_size, SAME_CAMERA, SAME_CAMERA_CROPPED)).any())

    def _levels(self, groups: Sequence[Group]) -> np.ndarray:
        """The mean log-odds of each enrolment."""

        def levels(group: Group) -> list[float]:
            return [one.rows(self.features).mean() for one in group.having(self.needs)]

        return np.concatenate([group.model(self.needs, partial(levels, group)) for group in groups])


class Expert(Cue):
    """A user's own classifier, taken at its word. Its log-odds move the score by at most `weight` either way."""

    kind, admits = "expert", True
    weight: PositiveFloat = 0.1

    def score(self, observation: Observation, enrolments: Enrolments) -> Evidence:
        return Evidence(observation.rows(self.features).mean(axis=1))

    def contribution(self, scores: np.ndarray, close_ups: np.ndarray) -> np.ndarray:
        return self.weight * np.tanh(scores / 4)  # At log-odds of 4, three quarters of the weight are used.
