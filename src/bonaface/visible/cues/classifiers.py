"""Classifiers that were trained on attacks. They rank well on any camera, but their level belongs to the camera."""

from functools import cached_property

import numpy as np

from bonaface.recipes.cues import Classifiers, Expert
from bonaface.visible.cues.cue import Cue, Enrolments, Evidence, Group
from bonaface.visible.cues.resemblance import resemblance
from bonaface.visible.observation import Observation

# A capture that resembles an enrolment so much is taken to be from its camera, and from its camera and light.
SAME_CAMERA, SAME_LIGHT = 0.22, 0.35
SAME_CAMERA_CROPPED = 0.45  # It takes more if its frames have another size.
# On a camera with a level this high, most attacks would clear the bar of 0 that a stranger gets.
HIGH_LEVEL = 8.0
# How far a new light lowers genuine log-odds, and how far a monochrome camera or a close-up does.
NEW_LIGHT, UNUSUAL_VIEW = 3.0, 11.0


class ClassifiersCue(Cue):
    """The log-odds, less a bar that follows those of the enrolments whose conditions are nearest."""

    settings: Classifiers

    @cached_property
    def _groups(self) -> list[Group]:
        return self.enrolments.groups_having(self.settings.needs)

    @cached_property
    def _enrolled(self) -> list[Observation]:
        return [one for group in self._groups for one in group.having(self.settings.needs)]

    @cached_property
    def _levels(self) -> np.ndarray:
        return np.array([one.rows(self.settings.features).mean() for one in self._enrolled])

    def _resemblance(self, observation: Observation) -> np.ndarray:
        return resemblance(self._groups, self.settings.conditions, self.settings.needs, observation)

    def score(self, observation: Observation) -> Evidence:
        log_odds = observation.rows(self.settings.features).mean(axis=1)
        close_ups = np.array(observation.close_ups)
        doubt = np.where(close_ups | observation.monochrome, UNUSUAL_VIEW, NEW_LIGHT)
        if not self._enrolled:
            # Enrolments from before the classifiers were here show no level, and in monochrome it can be any.
            leave_to_others = observation.monochrome and any(
                group.observations for group in self.enrolments.groups
            )
            return Evidence(np.where(leave_to_others & ~close_ups, np.nan, log_odds), doubt)
        near = np.maximum(self._resemblance(observation), 1e-6)
        level = near**4 @ self._levels / (near**4).sum(axis=1)
        bar = bar_for(self.settings, level)
        # A low level excuses low log-odds only in the conditions that showed it.
        known = np.minimum(near.max(axis=1) / SAME_LIGHT, 1) ** 2
        bar = np.where(bar < 0, bar * known, bar)
        return Evidence(log_odds - bar, np.maximum(bar, 0) + np.where(known == 1, NEW_LIGHT, doubt))

    def covers(self, observation: Observation) -> bool:
        if not self._enrolled:
            return observation.monochrome
        # A picture that fills the frame looks like another camera, so a high level is kept for all frames of its size.
        same_size = np.array([one.camera == observation.camera for one in self._enrolled])
        if same_size.any() and np.median(self._levels[same_size]) >= HIGH_LEVEL:
            return True
        return bool(
            (self._resemblance(observation) >= np.where(same_size, SAME_CAMERA, SAME_CAMERA_CROPPED)).any()
        )

    def for_other_sites(self) -> Cue:
        return ClassifiersCue(self.settings, Enrolments())


def bar_for(settings: Classifiers, level: np.ndarray) -> np.ndarray:
    """The log-odds that a face must reach, where genuine ones have a mean of `level`."""
    return settings.slope * level - settings.offset


class ExpertCue(Cue):
    """A user's own classifier, taken at its word."""

    settings: Expert

    def score(self, observation: Observation) -> Evidence:
        return Evidence(observation.rows(self.settings.features).mean(axis=1))
