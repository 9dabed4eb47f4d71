"""Classifiers that were trained on attacks. They rank well on any camera, but their level belongs to the camera."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from bonaface.cues.cue import Cue, Enrolments, Evidence, Group
from bonaface.cues.resemblance import Kernels, corroborated, resemblance
from bonaface.observations import Observation

# A capture that resembles an enrolment so much is taken to be from its camera, and from its camera and light.
SAME_CAMERA, SAME_LIGHT = 0.22, 0.35
SAME_CAMERA_CROPPED = 0.45  # It takes more if its frames have another size.
# On a camera with a level this high, most attacks would clear the bar of 0 that a stranger gets.
HIGH_LEVEL = 8.0
# How far a new light lowers genuine log-odds, and how far a monochrome camera or a close-up does.
NEW_LIGHT, UNUSUAL_VIEW = 3.0, 11.0
DIMMER = 2.7  # How far they fall where there is half as much light as in an enrolment, or less.
GREY_CAMERA = 0.6  # On a monochrome camera they vary more from day to day, so its bar is this much lower.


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
        near = resemblance(groups, self.conditions, self.needs, observation)
        (bar, known), trusted = (
            self._bar(near, groups, observation),
            corroborated(near, enrolments, self.needs),
        )
        # One other person's enrolments may raise the bar, but never lower it.
        if trusted is not near:
            relevant = enrolments.own is not None or self._is_known(trusted, groups, observation)
            bar = np.maximum(bar, self._bar(trusted, groups, observation)[0] if relevant else 0)
        return Evidence(log_odds - bar, np.maximum(bar, 0) + np.where(known == 1, NEW_LIGHT, allowance))

    def covers(self, observation: Observation, enrolments: Enrolments) -> bool:
        if not (groups := enrolments.groups_having(self.needs)):
            return observation.monochrome
        return self._is_known(
            resemblance(groups, self.conditions, self.needs, observation), groups, observation
        )

    def _bar(
        self, near: np.ndarray, groups: Sequence[Group], observation: Observation
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each face, with how well its light is known, from 0 to 1."""
        weights = np.where(near == 0, 0, np.maximum(near, 1e-6) ** 4) + 1e-36
        enrolled = [one for group in groups for one in group.having(self.needs)]
        grey = np.array([one.monochrome for one in enrolled])
        bars = self.slope * self._levels(groups) - self.offset - GREY_CAMERA * grey
        dimmer = [observation.half_stops <= one.half_stops - 2 for one in enrolled]
        bars = np.where(dimmer, np.minimum(bars, np.maximum(bars - self.slope * DIMMER, 0)), bars)
        bar = weights @ bars / weights.sum(axis=1)
        # A low level excuses low log-odds only in the conditions that showed it.
        known = np.clip(near.max(axis=1) / SAME_LIGHT, 0, 1) ** 2
        return np.where(bar < 0, bar * known, bar), known

    def _is_known(self, near: np.ndarray, groups: Sequence[Group], observation: Observation) -> bool:
        """Whether these resemblances show that the site knows the camera."""
        # A picture that fills the frame looks like another camera, so a high level is kept for all frames of its size.
        same_size = np.array(
            [one.camera == observation.camera for group in groups for one in group.having(self.needs)]
        )
        counted = same_size & near.any(axis=0)
        if counted.any() and np.median(self._levels(groups)[counted]) >= HIGH_LEVEL:
            return True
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
