"""What a cue is fitted on, what it gives, and the interface between."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bonaface.recipes.cues import CueSettings
from bonaface.results import Reason
from bonaface.visible.observation import Observation


@dataclass(frozen=True, eq=False)
class Group:
    """Observations that are fitted together. It keeps their models, so that claims which share it share those."""

    observations: Sequence[Observation] = ()
    _models: dict[Hashable, Any] = field(default_factory=dict)

    def having(self, features: Sequence[str]) -> list[Observation]:
        """One made before a network was to be had lacks its features."""
        return [one for one in self.observations if one.has(features)]

    def model[Model](self, key: Hashable, fit: Callable[[], Model]) -> Model:
        if key not in self._models:
            self._models[key] = fit()
        return self._models[key]


@dataclass(frozen=True, eq=False)
class Enrolments:
    """The claimed person's `own`, or None for a stranger; the `site`'s cohort; and the `taught` attacks."""

    own: Group | None = None
    site: Group = field(default_factory=Group)
    taught: Group = field(default_factory=Group)

    @property
    def groups(self) -> list[Group]:
        return [self.site] if self.own is None else [self.own, self.site]

    def groups_having(self, features: Sequence[str]) -> list[Group]:
        """None if the person's own enrolments lack the features, since others' may not show their conditions."""
        groups = [group for group in self.groups if group.having(features)]
        return groups if self.own is None or self.own in groups else []


@dataclass(frozen=True, eq=False)
class Evidence:
    """A cue's score for each face, which rises with liveness, and is NaN where the cue has nothing to say.

    Attributes
    ----------
    doubt : by how much a new light or camera alone could have lowered the scores.
    objection : why the faces that it scores below 0 cannot be `live`, whatever the other cues say.
    """

    scores: np.ndarray
    doubt: np.ndarray | float = 0.0
    objection: Reason | None = None


class Cue(ABC):
    """One source of evidence. Making one is cheap: it fits itself when it is first asked for a score."""

    def __init__(self, settings: CueSettings, enrolments: Enrolments) -> None:
        self.settings, self.enrolments = settings, enrolments

    @property
    def usable(self) -> bool:
        """Whether the enrolments give it what it needs."""
        return True

    @abstractmethod
    def score(self, observation: Observation) -> Evidence:
        """The observation has the features that `settings.needs`. A face whose rows are NaN may score anything."""

    def covers(self, observation: Observation) -> bool:
        """Whether it finds that the site's enrolments bear on this capture of a stranger."""
        return False

    def for_other_sites(self) -> Cue | None:
        """What stands in its place for a stranger whom the enrolments do not cover."""
        return self
